"""Numbers with either decimal mark."""

import polars as pl

from nextbasket.orders.cells import stated
from nextbasket.orders.options import ReadOptions

MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, thousands
_NEGATIVE = r"^\D*[-−(]|\d-\D*$"  # -2, −2, (2), 2- and -$2.00; but 2,- is a round price
_CURRENCY = r"\s*(?:[A-Z]{0,2}\p{Sc}|\b[A-Z]{3}\b|kr\b\.?|zł|Kč|Rs\.?|Fr\.?)\s*|[.,]-\B"


def is_negative(text: pl.Expr) -> pl.Expr:
    """Needs no decimal mark, and allows a currency. Spreadsheets write nothing as -0.00 or $ -."""
    return text.str.contains(_NEGATIVE) & text.str.contains("[1-9]")


def is_positive(text: pl.Expr) -> pl.Expr:
    """With either decimal mark; null where the text is no number."""
    return pl.coalesce(_number(text.str.normalize("NFKC"), mark) for mark in MARKS) > 0


def with_readings(values: pl.DataFrame) -> pl.DataFrame:
    """Add `point` and `comma`: the number that `text` is with that decimal mark. `separator` is its CSV file's."""
    text = pl.col("text").str.normalize("NFKC")
    values = values.with_columns(point=_number(text, "point"), comma=_number(text, "comma"))
    # Outside CSV, 1.125 is how the number itself was turned into text.
    stored = pl.col("separator").is_null() & text.str.contains(".", literal=True) & pl.col("point").is_not_null()
    return values.with_columns(comma=pl.when(stored).then("point").otherwise("comma"))


def decimal_mark(values: pl.DataFrame) -> str | None:
    """1,200 is read as the other `values`, from `with_readings`, are. None if they do not tell."""
    numbers = values.filter(pl.col("point").is_not_null() | pl.col("comma").is_not_null())
    possible = [mark for mark in MARKS if not numbers[mark].has_nulls()]
    if len(possible) == 1:
        return possible[0]
    return "point" if values.filter(is_doubtful()).is_empty() else None


def is_doubtful() -> pl.Expr:
    comma_separated = (pl.col("separator") == ",").fill_null(False) & ~pl.col("text").str.contains(",")
    return ((pl.col("point") != pl.col("comma")) & ~comma_separated).fill_null(False)


def read_amounts(cells: pl.Series, separator: str | None, options: ReadOptions) -> pl.Series:
    """Sums of money, with or without a currency. Null where a cell is no number, or could be either of two."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    text = stated(pl.col("cell")).str.replace_all(_CURRENCY, "")
    values = cells.unique().to_frame("cell").with_columns(text=text, separator=pl.lit(separator, pl.String))
    values = with_readings(values)
    mark = options.decimal or decimal_mark(values)
    amount = pl.coalesce(mark, *MARKS) if mark else pl.when(~is_doubtful()).then(pl.coalesce(*MARKS))
    amounts = values.select("cell", amount=amount)
    return cells.to_frame("cell").join(amounts, on="cell", how="left", maintain_order="left")["amount"]


def _number(text: pl.Expr, mark: str) -> pl.Expr:
    decimal, thousands = MARKS[mark]
    digits = text.str.replace(r"^'?[-−+]|-$", "").str.replace(r"^\((.*)\)$", "$1")
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+)"
    plain = digits.str.replace_all(f"[{thousands} '\u2019]", "").str.replace(decimal, ".", literal=True)
    sign = pl.when(is_negative(text)).then(-1).otherwise(1)
    value = plain.cast(pl.Float64, strict=False) * sign
    return pl.when(digits.str.contains(rf"^{whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?$")).then(value)
