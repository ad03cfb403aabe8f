"""Finding the header of a grid of text, under any title."""

from collections.abc import Iterable, Sequence

import polars as pl

from nextbasket.orders.columns import name_key

SEARCHED_ROWS = 50


def header_score(row: Iterable[str | None], known: set[str]) -> tuple[int, int]:
    """The header is the first row with the most known names or, failing any, the most cells."""
    keys = [name_key(cell) for cell in row if cell and cell.strip()]
    matches = len(known.intersection(keys))
    return (matches, 0) if matches > 1 else (0, len(keys))


def name_columns(grid: pl.DataFrame, header: Sequence[str | None]) -> pl.DataFrame:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = (cell or "").strip() or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return grid.rename(dict(zip(grid.columns, names, strict=True)))
