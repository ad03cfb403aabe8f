"""What one unit cost. Prices are optional, so one that is in doubt is left out and never stops a read."""

import polars as pl

from nextbasket.limits import MAX_PRICE
from nextbasket.orders.cells import on_distinct, word
from nextbasket.orders.columns import Columns
from nextbasket.orders.numbers import read_amounts
from nextbasket.orders.options import ReadOptions
from nextbasket.orders.table import Table

PRICE_DIGITS = 12  # significant ones of a computed price: the rest are rounding noise
_AMOUNT_ROLES = ("price", "line_total", "discount", "order_discount", "subtotal")


def price_columns(table: Table, columns: Columns, options: ReadOptions) -> dict[str, pl.Series]:
    """The amounts of money that the file has, and its `currency`."""
    roles = [role for role in _AMOUNT_ROLES if role in columns]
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
    if "order_discount" in rows and rows["order_discount"].abs().sum():
        rows, price = _less_order_discounts(rows.with_columns(price=price)), pl.col("price")
    sound = price.is_between(0, MAX_PRICE)
    if "currency" in rows:  # the shop's own is the commonest
        sound &= (pl.col("currency") == pl.col("currency").drop_nulls().mode().min()).fill_null(True)
    return rows.with_columns(price=pl.when(sound).then(price)).drop(*_AMOUNT_ROLES[1:], "currency", strict=False)


def _less_order_discounts(rows: pl.DataFrame) -> pl.DataFrame:
    """Shares an order's discount among its lines by their value.

    The file's figure includes the lines' own discounts, and any on shipping, which the subtotal leaves out.
    """
    price, quantity, is_product = pl.col("price"), pl.col("quantity"), pl.col("set_aside").is_null()
    value = (price * quantity).clip(lower_bound=0)
    discount = pl.col("order_discount").abs().max().fill_null(0)
    if "subtotal" in rows:
        discount = pl.min_horizontal(discount, value.sum() - pl.col("subtotal").max())
    elif "discount" in rows:
        discount -= pl.col("discount").abs().sum()
    share = (discount / value.filter(is_product).sum()).fill_nan(0).clip(0, 1).over("table", "basket_id")
    paid = (price * (1 - share)).round_sig_figs(PRICE_DIGITS)
    return rows.with_columns(price=pl.when(pl.col("basket_id").is_not_null() & (share > 0)).then(paid).otherwise(price))
