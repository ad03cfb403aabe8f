"""Numbers with either decimal mark."""

import polars as pl

from nextbasket.orders.columns import TAKEN_BACK_ROLES
from nextbasket.orders.options import FileError, ReadOptions

_NEGATIVE = r"^\D*[-−(]|\d-\D*$"  # -2, −2, (2), 2- and -$2.00; but 2,- is a round price
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, thousands


def is_negative(text: pl.Expr) -> pl.Expr:
    """Needs no decimal mark, and allows a currency. Spreadsheets write nothing as -0.00 or $ -."""
    return text.str.contains(_NEGATIVE) & text.str.contains("[1-9]")


def is_positive(text: pl.Expr) -> pl.Expr:
    """With either decimal mark; null where the text is no number."""
    return pl.coalesce(_number(text.str.normalize("NFKC"), mark) for mark in _MARKS) > 0


def read_quantities(rows: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """Add `quantity` from `count`, its text; null where that is no number. `separator` is that of its CSV file.

    Where a file says how many were cancelled, refunded or returned, add that as `taken_back`.
    """
    roles = [role for role in TAKEN_BACK_ROLES if role in rows]
    text = pl.col("count").str.normalize("NFKC")
    values = pl.concat(rows.select(pl.col(role).alias("count"), "separator").unique() for role in ("count", *roles))
    values = values.unique().sort("count")
    values = values.with_columns(point=_number(text, "point"), comma=_number(text, "comma"))
    # Outside CSV, 1.125 is how the number itself was turned into text.
    stored = pl.col("separator").is_null() & text.str.contains(".", literal=True) & pl.col("point").is_not_null()
    values = values.with_columns(comma=pl.when(stored).then("point").otherwise("comma"))
    mark = options.decimal or _decide_mark(values)
    values = values.select("count", "separator", quantity=pl.coalesce(mark, *_MARKS))

    def numbers(role: str) -> pl.Series:
        cells = rows.select("separator", count=role)
        return cells.join(values, on=["count", "separator"], how="left", nulls_equal=True, maintain_order="left")[
            "quantity"
        ]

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


def _number(text: pl.Expr, mark: str) -> pl.Expr:
    decimal, thousands = _MARKS[mark]
    digits = text.str.replace(r"^'?[-−+]|-$", "").str.replace(r"^\((.*)\)$", "$1")
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+)"
    plain = digits.str.replace_all(f"[{thousands} '\u2019]", "").str.replace(decimal, ".", literal=True)
    value = plain.cast(pl.Float64, strict=False) * pl.when(is_negative(text)).then(-1).otherwise(1)
    return pl.when(digits.str.contains(rf"^{whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?$")).then(value)


def _decide_mark(values: pl.DataFrame) -> str:
    """1,200 is read as the column's other values are."""
    numbers = values.filter(pl.col("point").is_not_null() | pl.col("comma").is_not_null())
    possible = [mark for mark in _MARKS if not numbers[mark].has_nulls()]
    if len(possible) == 1:
        return possible[0]
    comma_separated = (pl.col("separator") == ",").fill_null(False) & ~pl.col("count").str.contains(",")
    doubtful = numbers.filter(pl.col("point") != pl.col("comma"), ~comma_separated)
    if doubtful.is_empty():
        return "point"
    count, _, point, comma = doubtful.row(0)
    raise FileError(
        f"The quantity {count!r} can mean {point:g} or {comma:g}; say which with --decimal point or --decimal comma."
    )
