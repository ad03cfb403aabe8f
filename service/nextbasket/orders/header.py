"""Finding the header of a grid of text, under any title."""

import re
from collections.abc import Sequence

import polars as pl

from nextbasket.platforms.words import squashed

SEARCHED_ROWS = 50
_VALUE = re.compile(r"[-+]?\d[\d.,]*|\d{1,4}[-/.]\w{1,3}[-/.]\d\d.*|[^@\s]+@[^@\s]+")  # a number, a date or an email


def header_score(row: Sequence[str | None], known: set[str]) -> tuple[int, int]:
    """The header is the first row with the most known names or, failing any, the most cells. A value counts half."""
    keys = [squashed(cell[:200]) for cell in row if cell and cell.strip()]
    matches = len(known.intersection(keys))
    return (matches, 0) if matches > 1 else (0, 2 * len(keys) - _count_values(row))


def is_data(row: Sequence[str | None], known: set[str]) -> bool:
    """Whether the likeliest header has numbers, dates or email addresses where names should be."""
    names = {name for name in known if not name[:1].isdigit()}  # an option may name a value
    return header_score(row, names)[0] == 0 and 4 * _count_values(row) >= len(row) > 1


def _count_values(row: Sequence[str | None]) -> int:
    return sum(bool(cell and _VALUE.fullmatch(cell.strip())) for cell in row)


def name_columns(grid: pl.DataFrame, header: Sequence[str | None]) -> pl.DataFrame:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = (cell or "").strip() or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return grid.rename(dict(zip(grid.columns, names, strict=True)))
