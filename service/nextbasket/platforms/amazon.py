"""Amazon's order reports for sellers."""

from nextbasket.platforms.exports import Export, Layout


def layout(export: Export) -> Layout | None:
    if not (export.name("purchasedate") and export.name("amazonorderid", "quantitypurchased")):
        return None
    columns = {
        "basket": export.name("amazonorderid", "orderid"),
        "quantity": export.name("quantitypurchased", "quantity", "quantityshipped"),
        "line_total": export.name("itemprice"),  # of all the line's units
        "discount": export.name("itempromotiondiscount"),
    }
    found = {role: name for role, name in columns.items() if name}
    return Layout("amazon", {**found, "price": None, "money": found["line_total"]} if "line_total" in found else found)
