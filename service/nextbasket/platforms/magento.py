"""Magento's order items, where a configurable product or a bundle has a row and each of its parts another."""

from nextbasket.platforms.exports import Export, Layout

_PRODUCT_TYPES = ["simple", "configurable", "bundle", "grouped", "virtual", "downloadable", "giftcard"]


def layout(export: Export) -> Layout | None:
    kind = export.text("producttype").str.to_lowercase()
    typed = export.name("producttype") and export.cells.select(kind.is_in(_PRODUCT_TYPES).any()).item()
    ordered = export.name("qtyordered")
    if not ((typed or ordered) and (export.name("parentitemid") or (typed and ordered))):
        return None
    if export.name("parentitemid"):
        is_child = export.text("parentitemid").str.contains("[1-9]")
    else:  # a configurable's child still shows itself by repeating the SKU
        order, sku = export.text("orderid", "incrementid").alias("order"), export.text("sku").alias("sku")
        is_child = (kind != "configurable") & (kind == "configurable").any().over(order, sku)
    columns = {
        "category": export.name("category", "categoryname", "categories"),
        "discount": export.name("discountamount"),
    }
    return Layout("magento", columns, set_aside={"part of a configurable product or a bundle": is_child})
