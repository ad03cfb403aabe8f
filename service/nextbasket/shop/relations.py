"""The facts that set items against each other: groups, successors and boosts."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from nextbasket.arrays import Floats, Indices, Integers
from nextbasket.shop.item import ItemFacts
from nextbasket.shop.item_table import ItemTable, grown
from nextbasket.shop.successors import Successors
from nextbasket.shop.variants import Variants

LEAST_WORTH = 1e-9  # so that a boost also lifts an item that a formula scores zero
_Value = TypeVar("_Value")


class Boosts:
    def __init__(self, by_row: dict[int, float]) -> None:
        self._by_row = np.ones(max(by_row, default=-1) + 2)  # rows past the end read the last entry
        self._by_row[list(by_row)] = np.abs(list(by_row.values()))  # JSON has −0, and ranking reads the sign bit
        self.raised: Indices = (self._by_row > 1).nonzero()[0]

    def __bool__(self) -> bool:
        return len(self._by_row) > 1

    def worth(self, scores: Floats, rows: Indices) -> Floats:
        """What a list is ordered by."""
        return ((scores + LEAST_WORTH) * self._by_row.take(rows, mode="clip")).astype(np.float32)


class Relations:
    """Each index is built when it is first needed after a change, so that a long import builds it once."""

    def __init__(self, items: ItemTable) -> None:
        self._items = items
        self._group_hashes: Integers = np.zeros(0, np.int64)  # by row, or 0
        self._replaced_by: dict[int, int] = {}
        self._boost: dict[int, float] = {}
        self._variants: Variants | None = None
        self._successors: Successors | None = None
        self._boosts: Boosts | None = None

    def set(self, rows: Indices, facts: Sequence[ItemFacts]) -> None:
        named = list({item.replaced_by for item in facts if item.replaced_by})
        row_of: dict[str | None, int] = dict(zip(named, self._items.register(named).tolist(), strict=True))
        if _changed(self._replaced_by, rows, [row_of.get(item.replaced_by) for item in facts]):
            self._successors = None
        if _changed(self._boost, rows, [None if item.boost == 1 else item.boost for item in facts]):
            self._boosts = None
        hashes = [hash(item.group) if item.group else 0 for item in facts]
        self._group_hashes = grown(self._group_hashes, len(self._items))
        if self._group_hashes[rows].tolist() != hashes:
            self._group_hashes[rows], self._variants = hashes, None

    @property
    def variants(self) -> Variants:
        if self._variants is None:
            self._variants = Variants(self._group_hashes)
        return self._variants

    @property
    def successors(self) -> Successors:
        if self._successors is None:
            self._successors = Successors(self._replaced_by)
        return self._successors

    @property
    def boosts(self) -> Boosts:
        if self._boosts is None:
            self._boosts = Boosts(self._boost)
        return self._boosts


def _changed(by_row: dict[int, _Value], rows: Indices, values: list[_Value | None]) -> bool:
    """Sets the values, where None removes one. Returns whether any was new."""
    if list(map(by_row.get, rows.tolist())) == values:
        return False
    for row, value in zip(rows.tolist(), values, strict=True):
        if value is None:
            by_row.pop(row, None)
        else:
            by_row[row] = value
    return True
