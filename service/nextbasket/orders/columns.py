"""The one table of column names, and the choice of a column for each role."""

import re
from collections.abc import Sequence
from itertools import pairwise

from nextbasket.orders.options import FileError, ReadOptions

# Best first, spelled as `name_key` leaves them.
_NAMES = {
    "user": """userid customerid clientid memberid householdid householdkey shopperid buyerid customernumber
        customerno customercode customerkey custid membernumber loyaltyid loyaltycard cardnumber accountid
        customeremail email emailbilling billingemail emailaddress buyeremail user customer client household
        kundennummer kundennr kunde customeruserid customername""",
    "basket": """basketid orderid transactionid invoiceno invoiceid invoicenumber receiptid incrementid ordernumber
        orderno orderreference ordername receiptnumber receiptno transactionnumber transactionno billno cartid
        saleid purchaseid basket order invoice transaction receipt bestellnummer rechnungsnummer""",
    "timestamp": """timestamp orderdatetime ordertimestamp transactiontimestamp transactiondatetime datetime
        orderdate invoicedate transactiondate transactiondt purchasedate saledate orderedat purchasedat placedat
        createdat datecreated createddate date bestelldatum datum eventtime ordertime transactiontime time ts day""",
    "time": "time ordertime transactiontime timeofday uhrzeit",
    "zone": "timezone",
    "item": """sku lineitemsku variantsku productsku itemsku productid stockcode productcode itemid itemcode
        articleid articlenumber productnumber itemnumber itemno variantid barcode ean upc gtin asin
        artikelnummer artikelnr""",
    "name": """productname itemname lineitemname producttitle itemtitle item product article artikel
        itemdescription productdescription description bezeichnung""",
    "category": """category productcategory itemcategory categoryname categories productsubclass aisle aisleid
        producttype categoryid department kategorie""",
    "quantity": """quantityrefund quantity qty lineitemquantity qtyordered quantityordered orderquantity orderqty
        itemquantity productquantity quantitypurchased quantitysold units menge anzahl""",
    # An amount before discounts goes first, and a total, which may be the whole order's, last.
    "money": """grosssales grossamount linetotal lineitemtotal lineamount orderlinetotal rowtotal itemtotal amount
        netsales netamount salesvalue salesamount sales revenue betrag gesamtpreis umsatz totalprice totalamount
        total""",
    "price": "unitprice lineitemprice itemprice productprice itemcost salesprice price einzelpreis preis",
    "line_total": """netsales netamount linetotal lineitemtotal lineamount orderlinetotal rowtotal itemtotal salesvalue
        salesamount grosssales""",
    "location": """location locationid storeid store storecode storenumber storename locationname branch branchid
        outlet filiale""",
    "cancelled_quantity": """qtycanceled qtycancelled quantitycanceled quantitycancelled canceledqty cancelledqty
        canceledquantity cancelledquantity""",
    "refunded_quantity": "qtyrefunded quantityrefunded refundedqty refundedquantity refundqty refundquantity",
    "returned_quantity": "qtyreturned quantityreturned returnedqty returnedquantity returnqty returnquantity",
    "gap": "dayssincepriororder",
    "sequence": "ordernumber",
    "weekday": "orderdow",
    "hour": "orderhourofday",
    "available": "available availability isavailable instock stockstatus stock stockquantity",
    "recommendable": "recommendable isrecommendable",
}
# Every column of these roles counts.
_STATUS_NAMES = {
    "status": """financialstatus orderstatus paymentstatus orderstate paymentstate transactionstatus bestellstatus
        zahlungsstatus""",
    "cancelled_at": "cancelledat canceledat cancellationdate",
    "line_status": """linestatus itemstatus lineitemstatus orderitemstatus status state fulfillmentstatus
        fulfilmentstatus""",
    "cancelled_flag": """cancelled canceled iscancelled iscanceled refunded isrefunded returned isreturn isreturned
        voided isvoided refundstatus returnstatus""",
    "event": "eventtype transactiontype type",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
STATUS_NAMES = {role: names.split() for role, names in _STATUS_NAMES.items()}
TAKEN_BACK_ROLES = ("cancelled_quantity", "refunded_quantity", "returned_quantity")
MONEY_ROLES = ("money", "price")
CONTACT_NAMES = {"email": [name for name in NAMES["user"] if "email" in name], "customer_name": ["customername"]}
INSTACART_ROLES = ("gap", "sequence", "weekday", "hour")
_CATALOGUE_ROLES = ("item", "name", "category", "available", "recommendable")
_CATALOGUE_NAMES = NAMES | {
    "item": [*NAMES["item"], "id"],
    "name": ["name", "title", *NAMES["name"]],
}

Columns = dict[str, str]  # role: the column's name in the file


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "number"))


def known_names(options: ReadOptions) -> set[str]:
    """The names by which a header is told from a title."""
    common = {name for names in (_CATALOGUE_NAMES | STATUS_NAMES).values() for name in names}
    return common | {name_key(name) for name in _given(options).values()}


def order_columns(header: Sequence[str], options: ReadOptions) -> Columns:
    given = {role: found for role, name in _given(options).items() if (found := find_column(header, name))}
    free = _by_key([name for name in header if name not in given.values()])
    columns = {role: found for role in NAMES if (found := _first(free, NAMES[role]))}
    _apply_layouts(columns, free)
    columns = {role: name for role, name in columns.items() if role not in _given(options)} | given
    if "item" not in _given(options):
        _let_names_stand_in(columns)

    unused = ["available", "recommendable"]
    if columns.get("money") == columns.get("quantity"):
        unused.append("money")
    if "item" not in columns:
        unused += [*MONEY_ROLES, "line_total"]
    if "price" in columns:
        unused.append("line_total")
    if "item" not in columns or name_key(columns.get("quantity", "")) == "quantityrefund":  # which is net already
        unused += TAKEN_BACK_ROLES
    if columns.get("time") == columns.get("timestamp"):
        unused.append("time")
    if "timestamp" in columns or not {"gap", "sequence", "basket"} <= columns.keys():
        unused += INSTACART_ROLES
    roles = (*NAMES, "status", "spare_item")
    return {role: columns[role] for role in roles if role in columns and role not in unused}


def catalogue_columns(header: Sequence[str], options: ReadOptions, key: str | None = None) -> Columns:
    """`key` is the column of ids, where that was chosen by its values and no option names one."""
    free = _by_key(header)
    columns = {role: found for role in _CATALOGUE_ROLES if (found := _first(free, _CATALOGUE_NAMES[role]))}
    if options.item_column and (given := find_column(header, options.item_column)):
        return columns | {"item": given}
    if key:
        columns["item"] = key
    _let_names_stand_in(columns)
    return columns


def catalogue_keys(header: Sequence[str]) -> list[str]:
    """The columns by which orders may know a catalogue's items, best first."""
    return all_columns(header, [*_CATALOGUE_NAMES["item"], *_CATALOGUE_NAMES["name"]])


def all_columns(header: Sequence[str], names: Sequence[str]) -> list[str]:
    keys = {column: name_key(re.sub(r" \(\d+\)$", "", column)) for column in header}  # a repeated name has a number
    return [column for name in names for column, key in keys.items() if key == name]


def check_given_columns(header: Sequence[str], options: ReadOptions) -> None:
    for role, name in _given(options).items():
        if not find_column(header, name):
            raise FileError(f"There is no column {name!r} for --{role}-column; {columns_found(header)}.")


def find_column(header: Sequence[str], name: str) -> str | None:
    return name if name in header else _by_key(header).get(name_key(name))


def is_woocommerce(header: Sequence[str]) -> bool:
    return not {"emailbilling", "billingemail", "customeruserid"}.isdisjoint(map(name_key, header))


def columns_found(header: Sequence[str]) -> str:
    listed = ", ".join(repr(name[:40]) for name in header[:100])
    return f"the columns found are {listed}{' and more' if len(header) > 100 else ''}"


def _apply_layouts(columns: Columns, free: dict[str, str]) -> None:
    """Names that mean one thing here and another there."""
    if "name" in free:
        follows_item = (columns.get("item", ""), free["name"]) in pairwise(free.values())
        if "lineitemname" in free or "lineitemsku" in free:  # Shopify, whose Receipt Number is mostly empty
            columns["basket"] = free["name"]
        elif follows_item or is_woocommerce(list(free)):  # elsewhere it may be the customer's name
            columns.setdefault("name", free["name"])
    if "amount" in free and free.keys() & {"salesprice", "productsubclass"}:  # Ta-Feng; elsewhere an amount is money
        columns.setdefault("quantity", free["amount"])
        if columns.get("price") == free.get("salesprice", ""):  # of the whole line
            columns["line_total"] = columns["money"] = columns.pop("price")


def _let_names_stand_in(columns: Columns) -> None:
    """A product is known by its name where there is no column of ids, or where a shop left its SKU empty."""
    if "name" in columns and name_key(columns.setdefault("item", columns["name"])).endswith("sku"):
        columns["spare_item"] = columns["name"]


def _given(options: ReadOptions) -> Columns:
    roles = ("user", "basket", "timestamp", "item", "quantity", "status")
    return {role: name for role in roles if (name := getattr(options, f"{role}_column"))}


def _by_key(header: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in header:
        found.setdefault(name_key(name), name)
    return found


def _first(free: dict[str, str], names: Sequence[str]) -> str | None:
    return next((free[name] for name in names if name in free), None)
