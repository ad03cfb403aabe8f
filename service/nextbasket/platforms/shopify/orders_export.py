"""Shopify's export of orders, which gives most of an order's facts on its first row only."""

from nextbasket.platforms.exports import Export, Layout


def layout(export: Export) -> Layout | None:
    order = export.name("name")
    if not (order and export.name("lineitemname", "lineitemsku")):
        return None
    phone = export.name("phone")
    columns = {
        "basket": order,
        "platform_id": export.name("id"),
        "phone": phone,
        "variant": None,  # is in the line's name
        "discount": export.name("lineitemdiscount"),
        "order_discount": export.name("discountamount"),
        "subtotal": export.name("subtotal"),
    }
    # Its numbers have their country code, but a spreadsheet drops the +.
    cells = {phone: export.text("phone").str.replace(r"^(\d+)$", "+$1")} if phone else {}
    return Layout("shopify", columns, cells, order_key=order)
