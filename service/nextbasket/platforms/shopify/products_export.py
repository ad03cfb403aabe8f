"""Shopify's export of products: a row for each variant or further image, with the product's facts on the first."""

import polars as pl

from nextbasket.platforms.exports import Export, Layout
from nextbasket.platforms.shopify import ids

# Each column under its older name and its newer one.
_HANDLE = ("handle", "urlhandle")
_SKU = ("variantsku", "sku")
_PRICE = ("variantprice", "price")
_PUBLISHED = ("published", "publishedononlinestore")
_TRACKER = ("variantinventorytracker", "inventorytracker")
_STOCK = ("variantinventoryqty", "inventoryquantity")
_POLICY = ("variantinventorypolicy", "continuesellingwhenoutofstock")
_IMAGE = ("imagesrc", "productimageurl")
_OPTIONS = ("option1value", "option2value", "option3value")


def layout(export: Export) -> Layout | None:
    if not (export.name(*_HANDLE) and export.name("title") and export.name("variantsku", "urlhandle", "option1value")):
        return None
    handle = export.text(*_HANDLE)

    def of_product(*keys: str) -> pl.Expr:
        return export.text(*keys).fill_null(export.text(*keys).drop_nulls().first().over(handle))

    parts = export.cells.select(title=of_product("title"), options=pl.concat_list(map(export.text, _OPTIONS)))
    names = [title and ids.variant_name(title, options) for title, options in parts.rows()]
    first_image = export.text(*_IMAGE).drop_nulls().first().over(handle)
    cells = {
        "Title and options": pl.lit(pl.Series(names, dtype=pl.String)),
        "Type and Product Category": pl.concat_list(of_product("type"), of_product("productcategory")),
        "Link": handle.replace_strict(_links(export), default=None, return_dtype=pl.String),
        "Image": export.text("variantimage", "variantimageurl").fill_null(first_image),
    }
    columns = dict(zip(("name", "category", "url", "image"), cells, strict=True))
    cells |= {name: of_product(key) for key in ("vendor", "status", *_PUBLISHED) if (name := export.name(key))}
    if stock := export.name(*_STOCK):
        cells[stock] = pl.when(_sells_without_stock(export)).then(pl.lit("yes")).otherwise(export.text(*_STOCK))
    is_variant = pl.any_horizontal(export.text(key).is_not_null() for key in ("title", *_SKU, *_PRICE, *_OPTIONS))
    found = {"group": export.name(*_HANDLE), "price": export.name(*_PRICE), "brand": export.name("vendor")}
    return Layout("shopify", {**columns, **found}, cells, set_aside={"further image": ~is_variant})


def _links(export: Export) -> dict[str, str]:
    handles = export.cells.select(export.text(*_HANDLE).drop_nulls().unique()).to_series()
    return {handle: ids.product_url(handle) for handle in handles}


def _sells_without_stock(export: Export) -> pl.Expr:
    untracked = export.text(*_TRACKER).is_null() if export.name(*_TRACKER) else pl.lit(False)
    return untracked | export.text(*_POLICY).str.to_lowercase().is_in(["continue", "true"]).fill_null(False)
