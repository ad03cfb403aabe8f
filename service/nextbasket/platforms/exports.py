"""How a platform tells the general reader what its export means. Unlike the ids, these modules need polars."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from nextbasket.platforms.words import squashed


class Export:
    """A file's cells, by column names in lower case and without spaces or punctuation."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self.cells = cells
        self._names = {squashed(name): name for name in reversed(cells.columns)}

    def name(self, *keys: str) -> str | None:
        """The first of these columns that the file has, as the file spells it."""
        return next((self._names[key] for key in keys if key in self._names), None)

    def text(self, *keys: str) -> pl.Expr:
        """That column's cells, null where they are empty or there is no such column."""
        name = self.name(*keys)
        if name is None:
            return pl.repeat(None, pl.len(), dtype=pl.String)
        return pl.nth(self.cells.get_column_index(name)).cast(pl.String).str.strip_chars().replace("", None)


@dataclass(frozen=True)
class Layout:
    """Where an export differs from what its column names suggest."""

    platform: str
    columns: Mapping[str, str | None] = field(default_factory=dict)  # role: column, or None for "has no such"
    cells: Mapping[str, pl.Expr] = field(default_factory=dict)  # columns to add or replace
    set_aside: Mapping[str, pl.Expr] = field(default_factory=dict)  # reason: the rows that it leaves out
    order_key: str | None = None  # is on every row of an order, where other columns are on the first only
    first_day: str | None = None  # the date to give day 1, where days are counted
    month_first: bool = False
    only_if_sold: pl.Expr | None = None  # rows of a catalogue that are items only where orders name them
