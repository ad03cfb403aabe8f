"""WooCommerce's export of products, where a variation's row leaves most facts to its parent's."""

from datetime import date

import polars as pl

from nextbasket.platforms.exports import Export, Layout
from nextbasket.platforms.woocommerce import ids

_LIST_ENTRY = r"(?:\\,|[^,>])+"  # of `Drinks, Drinks > Tea\, loose`


def layout(export: Export) -> Layout | None:
    kind = export.text("type")
    typed = export.cells.select(kind.str.contains(r"^(simple|variable|variation|grouped|external)\b").any()).item()
    if not (typed and export.name("name") and export.name("published", "instock", "regularprice")):
        return None
    number, sku = _whole_number(export, "id"), export.text("sku")
    parent = _parent_rows(export)

    def of_parent(cell: pl.Expr) -> pl.Expr:
        return cell.gather(pl.lit(parent))

    def inherited(key: str) -> pl.Expr:
        return export.text(key).fill_null(of_parent(export.text(key)))

    is_parent = kind.str.contains("variable|grouped").fill_null(False)
    product_number = of_parent(number).fill_null(number)
    family = pl.when(is_parent).then(number).otherwise(of_parent(number))
    categories = inherited("categories").str.extract_all(_LIST_ENTRY)
    cells = {
        "Category names": categories.list.eval(_unescaped(pl.element().str.replace_all(r"\,", ",", literal=True))),
        "Family": (ids.group_id("") + family).fill_null(export.text("parent")),
        "Price today": _price_today(export),
        "Link": export.text("externalurl").fill_null("/?p=" + product_number),
        "Image": inherited("images").str.extract(r"^(.+?)(?:,\s|,http|$)"),
        "Brand": inherited("brands"),
    }
    columns = dict(zip(("category", "group", "price", "url", "image", "brand"), cells, strict=True))
    cells[export.name("name") or ""] = _unescaped(export.text("name"))
    if name := export.name("published"):  # 1, or 0 for private and -1 for a draft
        published = _whole_number(export, "published")
        cells[name] = (
            pl.when(~of_parent(published).str.to_lowercase().is_in(["1", "true"]))
            .then(of_parent(published))
            .otherwise(published)
        )

    # An order names a variation that has no SKU by its parent's, so that is then the item.
    borrows_sku = sku.is_null() & of_parent(sku).is_not_null()
    lenders = export.cells.select(pl.lit(parent).filter(borrows_sku)).to_series()
    lends_sku = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(lenders.implode())
    return Layout("woocommerce", columns, cells, only_if_sold=borrows_sku | (is_parent & ~lends_sku))


def _parent_rows(export: Export) -> pl.Series:
    """`Parent` is a SKU, or `id:` and a number."""
    keys = export.cells.select(number=_whole_number(export, "id"), sku=export.text("sku"), parent=export.text("parent"))
    rows = {ids.group_id(number): row for row, number in enumerate(keys["number"]) if number}
    rows |= {sku: row for row, sku in reversed(list(enumerate(keys["sku"]))) if sku}
    return pl.Series([rows.get(parent) for parent in keys["parent"]], dtype=pl.UInt32)


def _price_today(export: Export) -> pl.Expr:
    today = date.today()
    starts, ends = (
        export.text(key).str.head(10).str.to_date("%Y-%m-%d", strict=False).fill_null(today)
        for key in ("datesalepricestarts", "datesalepriceends")
    )
    sale_price = pl.when((starts <= today) & (ends >= today)).then(export.text("saleprice"))
    return sale_price.fill_null(export.text("regularprice"))


def _whole_number(export: Export, key: str) -> pl.Expr:
    """Without the decimals that a spreadsheet adds."""
    return export.text(key).str.replace(r"[.,]0+$", "")


def _unescaped(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.replace_all("&amp;", "&", literal=True)
