"""Which platform a file comes from."""

from collections.abc import Callable, Sequence

import polars as pl

from nextbasket.platforms import amazon, datasets, etsy, magento, square
from nextbasket.platforms.exports import Export, Layout
from nextbasket.platforms.shopify import orders_export as shopify_orders
from nextbasket.platforms.shopify import products_export as shopify_products
from nextbasket.platforms.woocommerce import orders_export as woocommerce_orders
from nextbasket.platforms.woocommerce import products_export as woocommerce_products

_Recognizer = Callable[[Export], Layout | None]
NO_PLATFORM = Layout("")


def order_layout(cells: pl.DataFrame) -> Layout:
    platforms = (shopify_orders, square, magento, amazon, etsy, woocommerce_orders)
    return _first([*(platform.layout for platform in platforms), datasets.tafeng, datasets.dunnhumby], cells)


def catalogue_layout(cells: pl.DataFrame) -> Layout:
    return _first([shopify_products.layout, woocommerce_products.layout], cells)


def _first(recognizers: Sequence[_Recognizer], cells: pl.DataFrame) -> Layout:
    export = Export(cells)
    return next(filter(None, (recognize(export) for recognize in recognizers)), NO_PLATFORM)
