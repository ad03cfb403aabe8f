"""What spreadsheets do to a cell, how reading undoes it, and how writing prevents it."""

from collections.abc import Callable, Sequence

import polars as pl

RUINED_ID = r"^\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+$"  # 4.71E+12: the other digits are gone
_BLANK = r"^(?i:|-|na|n/a|nan|nat|<na>|null|none|guest|\\n|#n/a|#ref!|#value!|#name\?|#div/0!)$"
_WHOLE_NUMBER = r"^(0|[1-9]\d*)[.,]00?$"  # 17850.0
_GROUPED_NUMBER = r"^[1-9]\d{0,2}(?:[,\xa0\u202f]\d{3})+$"  # 17,850
_TEXT_FORMULA = r'^="([^"]*)"$'  # ="007"
_FORMULA = r"^(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])"
# Ids that a spreadsheet would run or that `clean_id` would change. An apostrophe before one means "as it stands".
_FRAGILE = "|".join(
    f"(?:{pattern.removeprefix('^')})"
    for pattern in (_FORMULA, _BLANK, _WHOLE_NUMBER, _GROUPED_NUMBER, RUINED_ID, r"\s", r"(?s:.*)\s$")
)
_MARKED = rf"^'+(?:{_FRAGILE}|\d)"
YES = ("true", "t", "yes", "y", "1", "x", "ja", "oui", "si", "wahr", "vrai", "sí", "sim", "verdadero")
NO = ("false", "f", "no", "n", "0", "nein", "non", "nee", "nao", "falsch", "faux", "falso")
_QUOTED = 10


def on_distinct(values: pl.Series, convert: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """Convert each distinct value once: order files repeat themselves."""
    distinct = values.unique().to_frame("old").with_columns(new=convert(pl.col("old")))
    if distinct["new"].dtype == distinct["old"].dtype and distinct["new"].equals(distinct["old"]):
        return values
    return values.to_frame("old").join(distinct, on="old", how="left", maintain_order="left")["new"]


def quoted(values: Sequence[str]) -> str:
    """The first few, for a message."""
    return ", ".join(repr(value[:60]) for value in values[:_QUOTED]) + (" and more" if len(values) > _QUOTED else "")


def stated(cell: pl.Expr) -> pl.Expr:
    """The cell without surrounding spaces, or null where it is a way of writing "nothing"."""
    text = cell.cast(pl.String).str.strip_chars()
    return pl.when(~text.str.contains(_BLANK)).then(text)


def word(cell: pl.Expr) -> pl.Expr:
    return stated(cell).str.to_lowercase().str.replace_all(r"[\W_]", "")


def clean_text(cell: pl.Expr) -> pl.Expr:
    return _unmark(cell, stated(cell))


def clean_id(cell: pl.Expr) -> pl.Expr:
    text = stated(cell).str.replace(_TEXT_FORMULA, "$1").str.replace(_WHOLE_NUMBER, "$1")
    text = pl.when(text.str.contains(_GROUPED_NUMBER)).then(text.str.replace_all(r"\D", "")).otherwise(text)
    return _unmark(cell, text).replace("", None)


def is_ruined(cell: pl.Expr) -> pl.Expr:
    return stated(cell).str.contains(RUINED_ID)


def mark_id(cell: pl.Expr) -> pl.Expr:
    """`clean_id` gives back exactly what this was given."""
    return _mark(cell, cell.str.contains(f"^(?:{_FRAGILE})|{_MARKED}"))


def mark_text(cell: pl.Expr) -> pl.Expr:
    return _mark(cell, cell.str.contains(_FORMULA) & ~cell.str.contains(r"^-[0-9]+(\.[0-9]+)?$"))


def _mark(cell: pl.Expr, needed: pl.Expr) -> pl.Expr:
    return pl.when(needed).then("'" + cell).otherwise(cell)


def _unmark(cell: pl.Expr, otherwise: pl.Expr) -> pl.Expr:
    text = cell.cast(pl.String)
    return pl.when(text.str.contains(_MARKED)).then(text.str.slice(1)).otherwise(otherwise)
