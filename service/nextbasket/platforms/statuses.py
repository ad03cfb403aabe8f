"""What an order's status or a logged event means, in a file and in a webhook alike."""

from enum import Enum

from nextbasket.platforms.words import words


class Meaning(Enum):
    PURCHASE = "purchase"  # also one that awaits payment or shipping
    CANCELLED = "cancelled"  # or refunded: a stored copy is cancelled
    UNPAID = "unpaid"  # no purchase now, but it may yet be paid
    BROWSING = "browsing"  # a view or a cart in an event log


# A line for each of English, German, French, Spanish and Portuguese, Italian, Dutch and Nordic, and other languages.
# Words are spelled as `words` leaves them, and those of a phrase are run together.
_WORDS = {
    Meaning.PURCHASE: """
        purchase purchased purchases buy bought sale sales sold transaction placed created new open active pending
        processing processed progress process onhold hold holded paid unpaid authorized authorised captured settled
        approved accepted confirmed received invoiced billed complete completed closed done finished success
        successful succeeded ok fulfilled unfulfilled fulfillment fulfilment notfulfilled unshipped notshipped shipped
        shipping shipment dispatched despatched sent delivered delivery transit packed packing picked pickedup pickup
        collected ready preparing prepared scheduled awaiting waiting backorder backordered preorder ordered resolved
        archived notpaid partial outfordelivery notrefunded notreturned notcancelled notcanceled norefund
        review restocked buyer verified submitted collection pos
        abgeschlossen bezahlt versendet versandt verschickt geliefert zugestellt offen bearbeitung wartestellung
        ausstehend bestatigt erledigt fertiggestellt verkauf kauf neu
        livre livree expedie expediee paye payee termine terminee encours attente accepte acceptee valide validee
        confirme confirmee preparation encoursdepreparation vente achat
        entregado entregada enviado enviada pagado pagada completado completada procesando pendiente espera confirmado
        aprobado finalizado venta compra entregue concluido aprovado faturado processando pendente venda
        consegnato spedito pagato completato lavorazione sospeso attesa confermato evaso vendita acquisto
        afgerond voltooid verzonden geleverd bezorgd betaald behandeling verkoop levererad skickad betald slutford
        behandlas leveret levert sendt betalt gennemført fullført
        zrealizowane wysłane dostarczone opłacone teslimedildi выполнен доставлен оплачен отправлен
        已完成 已发货 已付款 交易成功 完了 発送済み 배송완료""",
    Meaning.CANCELLED: """
        cancel cancelled canceled cancellation cancelation refund refunded return returned void voided chargeback
        chargedback reversed returnedtoseller shippedreturnedtoseller shippedreturningtoseller creditnote creditmemo
        storniert storno erstattet ruckerstattet zuruckerstattet abgebrochen retoure retourniert gutschrift
        annule annulee annulation rembourse remboursee remboursement retour retourne retournee
        cancelado cancelada anulado anulada reembolsado reembolsada reembolso devuelto devuelta devolucion devolvido
        devolucao estornado
        annullato annullata cancellato rimborsato rimborsata rimborso reso
        geannuleerd terugbetaald geretourneerd avbruten makulerad aterbetald annulleret kansellert refunderet refundert
        anulowane zwrocone zwrot iptal iptaledildi iade iadeedildi отменен возврат возвращен
        已取消 已退款 交易关闭 キャンセル 返金済み 취소""",
    Meaning.UNPAID: """
        failed failure declined denied rejected draft autodraft abandoned trash expired incomplete unavailable error
        fraud suspectedfraud quote quotation test
        fehlgeschlagen entwurf abgelehnt
        echoue echouee brouillon refuse refusee erreur
        fallido fallida borrador rechazado rechazada malsucedido falhou rascunho recusado
        fallito bozza rifiutato
        mislukt misslyckad mislykket
        nieudane""",
    Meaning.BROWSING: """
        view viewed views pageview pv viewitem viewproduct productview itemview detail click clicked impression search
        cart addtocart addedtocart addcart removefromcart removedfromcart viewcart wishlist addtowishlist fav favorite
        favourite like begincheckout checkoutstarted startedcheckout""",
}
_MEANINGS = {word: meaning for meaning, listed in _WORDS.items() for word in listed.split()}
# These add nothing to the word beside them: `wc-completed`, `Payment failed`, `Commande annulée`.
_FILLER_WORDS = """wc order payment checkout item product fully full in on for to of en de la bestellung zahlung
    commande paiement pedido pago ordine pagamento"""
_FILLERS = frozenset(_FILLER_WORDS.split())
_PARTLY = frozenset(("partial", "partially", "partly", "teilweise", "partiellement", "parcialmente", "parzialmente"))


def meaning(status: str) -> Meaning | None:
    """None for a status that is not known, or whose words disagree, as those of `Return rejected` do."""
    status_words = words(status)
    if status_words[:1] == ["wc"]:
        status_words = status_words[1:]
    if whole := _MEANINGS.get("".join(status_words)):
        return whole
    if "by" in status_words:  # Cancelled by customer
        status_words = status_words[: status_words.index("by")]
    if status_words in (["order"], ["payment"], ["pago"]):
        return Meaning.PURCHASE
    telling = [word for word in status_words if word not in _FILLERS]
    found = {_MEANINGS.get(word) for word in telling if word not in _PARTLY}
    if found and found <= {Meaning.PURCHASE, Meaning.CANCELLED} and _PARTLY.intersection(telling):
        return Meaning.PURCHASE  # the rest of a partly refunded order was bought
    return found.pop() if len(found) == 1 else _MEANINGS.get("".join(telling))
