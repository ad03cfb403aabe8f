"""How many units a row bought, and how many of them were taken back."""

import polars as pl

from nextbasket.orders.columns import TAKEN_BACK_ROLES
from nextbasket.orders.numbers import MARKS, decimal_mark, is_doubtful, with_readings
from nextbasket.orders.options import FileError, ReadOptions


def read_quantities(rows: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """Add `quantity` from `count`, its text; null where that is no number. `separator` is that of its CSV file.

    Where a file says how many were cancelled, refunded or returned, add that as `taken_back`.
    """
    roles = [role for role in TAKEN_BACK_ROLES if role in rows]
    values = pl.concat(rows.select(pl.col(role).alias("text"), "separator").unique() for role in ("count", *roles))
    values = with_readings(values.unique().sort("text"))
    mark = options.decimal or decimal_mark(values)
    if mark is None:
        doubtful = values.filter(is_doubtful()).row(0, named=True)
        raise FileError(
            f"The quantity {doubtful['text']!r} can mean {doubtful['point']:g} or {doubtful['comma']:g}; "
            "say which with --decimal point or --decimal comma."
        )
    values = values.select("text", "separator", quantity=pl.coalesce(mark, *MARKS))

    def numbers(role: str) -> pl.Series:
        cells = rows.select("separator", text=role)
        found = cells.join(values, on=["text", "separator"], how="left", nulls_equal=True, maintain_order="left")
        return found["quantity"]

    rows = rows.with_columns(numbers("count"))
    if not roles:
        return rows
    amounts = {role: pl.lit(numbers(role)) for role in roles}
    cancelled, refunded, returned = (amounts.get(role, pl.lit(0.0)).abs().fill_null(0) for role in TAKEN_BACK_ROLES)
    unreadable = pl.coalesce(pl.when(amount.is_null()).then(role) for role, amount in amounts.items())
    return rows.with_columns(
        count=pl.coalesce(unreadable, "count"),
        quantity=pl.when(unreadable.is_null()).then("quantity"),
        taken_back=cancelled + pl.max_horizontal(refunded, returned),  # a returned unit is usually refunded too
    ).drop(roles)
