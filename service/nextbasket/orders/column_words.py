"""What a column holds, going by the words of its name: `IdCliente`, `CUST_CODE` and `Klantnummer` are one thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from nextbasket.platforms.words import words

_SYNONYMS = {
    "customer": """cust client cliente clientes customers kunde kunden klant kund klient buyer buyers shopper member
        user household visitor consumer comprador acheteur usuario utilisateur 客户 用户 顧客""",
    "order": """orders pedido commande ordine bestellung bestell auftrag bestelling bestel ordre zamowienia invoice
        factura facture fattura rechnung factuur receipt ticket basket transaction trans txn sale sales venta venda
        vente purchase compra beleg bon bill 订单 注文
        objednavka objednavky tilaus tilauksen siparis rendeles comanda comenzii encomenda pesanan заказ заказа 주문""",
    "product": """products items prod item article artikel producto produto produit prodotto articulo articolo
        produkt produktu listing lineitem variant 商品""",
    "id": "no nr n num number numero nummer code codigo codice cod key ref reference nro uid uuid 编号 番号",
    "name": """title nombre nom nome naam namn nazwa description descripcion desc bezeichnung libelle designation
        名称 名""",
    "date": "fecha data datum dato dt dat datetime timestamp 日期 日",
    "quantity": """qty cantidad cant quantite qte quantita qta quantidade qtd qtde menge anzahl stuck stuckzahl aantal
        antal antall ilosc mnozstvi units unidades pcs pieces miktar adet jumlah количество 数量 個数 수량""",
    "price": "precio prix prezzo preco preis prijs pris cena цена 单价 単価",
    "unit": "unitario unitaire einzel",
    "status": """statut statuts stato situacao estatus durum tila stan stav allapot статус 状态 ステータス
        durumu allapota stare состояние 상태""",
    "state": "estado etat zustand",
    "payment": "financial pago paiement pagamento zahlung betaal",
    "event": "action behavior behaviour interaction activity evento",
    "email": "mail correo courriel",
    "phone": "telephone mobile tel telefon telefono telefone telefoon",
    "line": "detail details position ligne linea riga",
    "category": "categoria categorias categorie categorieen kategorie kategorien",
    "stock": "inventory onhand hand bestand lagerbestand existencias inventario estoque voorraad giacenza lager",
    "available": "availability disponible disponibilidad disponibilite disponibile verfugbar lieferbar vorratig",
    "published": """publish online active enabled visible listed aktiv actif activo ativo attivo
        veroffentlicht publie publicado""",
    "withdrawn": "discontinued archived deleted disabled inactive hidden unavailable soldout",
}
_CONCEPTS = {word: concept for concept, listed in _SYNONYMS.items() for word in (concept, *listed.split())}
_FILLERS = frozenset(("of", "the", "de", "del", "du", "da", "do", "di", "la", "s", "e", "t", "is", "at", "on", "in"))
# Before "order id", these make it the id of another order, or of something else.
_NO_PREFIX = """product line customer payment parent original first last previous prior next related return refund
    paypal gateway shipping shipment total"""


@dataclass(frozen=True)
class _Pattern:
    needs: str
    allows: str = ""

    def fits(self, name: str) -> bool:
        needs = set(self.needs.split())
        return needs <= set(concepts(name)) <= needs.union(self.allows.split())


_PATTERNS = {  # best first
    "user": [
        _Pattern("customer id unique"),
        _Pattern("customer id", "order"),
        _Pattern("email", "customer contact billing address order electronico id"),
        _Pattern("customer", "name username billing full"),
    ],
    "phone": [_Pattern("phone", "customer contact billing id")],
    "basket": [_Pattern("order id"), _Pattern("order")],
    "timestamp": [_Pattern("date", "order created placed shop event time utc gmt local hora heure")],
    "item": [_Pattern("sku", "product line seller id"), _Pattern("product id")],
    "name": [_Pattern("product name", "line order"), _Pattern("product", "line")],
    "quantity": [_Pattern("quantity", "product line order ordered sold purchased bought vendida vendue")],
    "price": [_Pattern("price", "product line unit per")],
    "category": [_Pattern("category", "product name"), _Pattern("product type name")],
    "status": [_Pattern("status order", "current name id"), _Pattern("payment status"), _Pattern("order state")],
    "line_status": [
        _Pattern("status", "current name id line order delivery shipping shipment fulfillment"),
        _Pattern("state"),
    ],
    "event": [_Pattern("event", "type name")],
    "stock": [_Pattern("stock", "quantity product available status level count current total units actual")],
    "available": [_Pattern("available", "product quantity order for not editable")],
    "published": [_Pattern("published", "product store"), _Pattern("status", "product")],
    "withdrawn": [_Pattern("withdrawn", "product"), _Pattern("out stock"), _Pattern("sold out")],
}


@lru_cache(maxsize=4_096)
def concepts(name: str) -> tuple[str, ...]:
    """The name's words in English. A word that is not known stays as it is."""
    return tuple(concept for word in words(name) if word not in _FILLERS for concept in _split(word))


def named_like(role: str, names: Sequence[str]) -> list[str]:
    """The columns whose names say that they have this role, best first."""
    found = [name for pattern in _PATTERNS.get(role, []) for name in names if pattern.fits(name)]
    if role == "basket":
        found += filter(_is_order_id_with_prefix, names)
    return list(dict.fromkeys(found))


def _is_order_id_with_prefix(name: str) -> bool:
    name_words = concepts(name)
    return name_words[-2:] == ("order", "id") and set(name_words).isdisjoint(_NO_PREFIX.split())


def _split(word: str) -> tuple[str, ...]:
    """A compound, such as `bestellnummer`, is its two halves."""
    if word in _CONCEPTS:
        return (_CONCEPTS[word],)
    for cut in range(2, min(len(word), 20)):
        start, end = word[:cut], word[cut:]
        first = _CONCEPTS.get(start) or _CONCEPTS.get(start.removesuffix("s"))
        if first and end in _CONCEPTS and (len(end) > 1 or not end.isascii()):
            return first, _CONCEPTS[end]
    return (word,)
