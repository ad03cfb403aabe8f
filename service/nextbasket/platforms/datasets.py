"""Public data sets whose columns do not mean what their names suggest."""

from nextbasket.platforms.exports import Export, Layout


def tafeng(export: Export) -> Layout | None:
    """`AMOUNT` is the quantity, and `SALES_PRICE` that of the whole line."""
    if not (export.name("amount") and export.name("salesprice", "productsubclass")) or export.name("quantity", "qty"):
        return None
    total = export.name("salesprice")
    return Layout("tafeng", {"quantity": export.name("amount"), "price": None, "money": total, "line_total": total})


def dunnhumby(export: Export) -> Layout | None:
    """Days are counted from the start of the study, and 905 is five past nine."""
    if not (export.name("day") and export.name("householdkey", "household")):
        return None
    name = export.name("transtime", "timeoftransaction")
    if name is None:
        return Layout("dunnhumby", first_day="2017-01-01")
    clock = export.text("transtime", "timeoftransaction").str.zfill(4).str.replace(r"^(\d\d)(\d\d)$", "$1:$2")
    return Layout("dunnhumby", {"time": name}, {name: clock}, first_day="2017-01-01")
