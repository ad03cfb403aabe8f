"""What one unit cost. Prices are optional, so one that is in doubt is left out and never stops a read."""

import polars as pl

from nextbasket.limits import MAX_PRICE
from nextbasket.orders.columns import Columns
from nextbasket.orders.numbers import read_amounts
from nextbasket.orders.options import ReadOptions
from nextbasket.orders.tables import Table

PRICE_DIGITS = 12  # significant ones of a computed price: the rest are rounding noise


def price_columns(table: Table, columns: Columns, options: ReadOptions) -> dict[str, pl.Series]:
    """`price` where the file has one for a unit, or else `line_total`."""
    for role in ("price", "line_total"):
        if role in columns:
            return {role: read_amounts(table.cells.get_column(columns[role]), table.separator, options)}
    return {}


def with_unit_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """Give every row a `price`, null where it has none. `quantity` is still as ordered, like the totals."""
    prices = [pl.col("price")] if "price" in rows else []
    if "line_total" in rows:
        prices.append((pl.col("line_total") / pl.col("quantity")).round_sig_figs(PRICE_DIGITS))
    price = pl.coalesce(*prices, pl.lit(None, pl.Float64))
    return rows.with_columns(price=pl.when(price.is_between(0, MAX_PRICE)).then(price)).drop("line_total", strict=False)
