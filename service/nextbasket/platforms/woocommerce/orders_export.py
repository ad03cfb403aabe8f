"""WooCommerce's orders, as the plugins Advanced Order Export and WebToffee write them."""

import polars as pl

from nextbasket.platforms.exports import Export, Layout
from nextbasket.platforms.woocommerce.ids import ERASED_EMAIL


def layout(export: Export) -> Layout | None:
    if not export.name("emailbilling", "billingemail", "customeruserid", "lineitem"):
        return None
    columns: dict[str, str | None] = {"platform_id": export.name("orderid")}
    cells = {}
    if export.name("emailbilling"):
        columns["variant"] = None  # is in the line's name
    if export.name("quantityrefund"):  # a total must be net of refunds too
        columns["line_total"] = export.name("orderlinetotalrefund")
    for key in ("customerid", "customeruserid", "userid"):
        if name := export.name(key):
            cells[name] = export.text(key).str.replace(r"^0([.,]0+)?$", "")  # all guests are customer 0
    for key in ("emailbilling", "billingemail"):
        if name := export.name(key):
            cells[name] = export.text(key).replace(ERASED_EMAIL, None)
    for key in ("name", "itemname", "productname"):
        if name := export.name(key):
            cells[name] = export.text(key).str.replace_all("&amp;", "&", literal=True)
    if export.name("name") and not export.name("itemname", "productname"):
        columns["name"] = export.name("name")
    if export.cells.select(export.text("lineitem").str.starts_with("name:").any()).item():
        packed = {"item": "sku", "name": "name", "quantity": "quantity", "line_total": "total"}
        cells |= {f"line item {field}": _field(export, field) for field in packed.values()}
        columns |= {role: f"line item {field}" for role, field in packed.items()}
    return Layout("woocommerce", columns, cells)


def _field(export: Export, field: str) -> pl.Expr:
    """WebToffee packs a line into one cell: `name:Tea|product_id:5|sku:TEA|quantity:2|total:7.00`."""
    return export.text("lineitem").str.extract(rf"(?:^|\|){field}:([^|]*)")
