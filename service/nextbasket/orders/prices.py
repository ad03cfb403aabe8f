"""What one unit cost. Prices are optional, so one that is in doubt is left out and never stops a read."""

import polars as pl

from nextbasket.limits import MAX_PRICE
from nextbasket.orders.cells import on_distinct, word
from nextbasket.orders.columns import Columns
from nextbasket.orders.numbers import read_amounts
from nextbasket.orders.options import ReadOptions
from nextbasket.orders.table import Table

PRICE_DIGITS = 12  # significant ones of a computed price: the rest are rounding noise


def price_columns(table: Table, columns: Columns, options: ReadOptions) -> dict[str, pl.Series]:
    """Those of `price`, `line_total`, the line's `discount` and `currency` that the file has."""
    roles = [role for role in ("price", "line_total", "discount") if role in columns]
    found: dict[str, pl.Series] = {
        role: read_amounts(table.cells[columns[role]], table.separator, options) for role in roles
    }
    if "currency" in columns:
        found["currency"] = on_distinct(table.cells[columns["currency"]], word)
    return found


def with_unit_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """Give every row a `price`, null where it has none. `quantity` is still as ordered, like the totals."""
    prices = [pl.col("price")] if "price" in rows else []
    if "line_total" in rows:
        prices.append((pl.col("line_total") / pl.col("quantity")).round_sig_figs(PRICE_DIGITS))
    price = pl.coalesce(*prices, pl.lit(None, pl.Float64))
    if "discount" in rows:
        price = (price - (pl.col("discount").abs() / pl.col("quantity")).fill_null(0)).round_sig_figs(PRICE_DIGITS)
    sound = price.is_between(0, MAX_PRICE)
    if "currency" in rows:  # the shop's own is the commonest
        sound &= (pl.col("currency") == pl.col("currency").drop_nulls().mode().min()).fill_null(True)
    return rows.with_columns(price=pl.when(sound).then(price)).drop("line_total", "discount", "currency", strict=False)
