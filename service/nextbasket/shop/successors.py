"""Which items have been replaced, and by which."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Indices
from nextbasket.shop.item_table import ranges

_Amount = TypeVar("_Amount", bound=np.floating)


class Successors:
    """All by item row. An item's heir is the end of its chain of `replaced_by`."""

    def __init__(self, replaced_by: Mapping[int, int]) -> None:
        heir_of = _chain_ends(replaced_by)
        self.replaced = np.array(sorted(heir_of, key=heir_of.__getitem__), np.intp)
        self.heirs = np.array(sorted(heir_of.values()), np.intp)  # one for each of `replaced`
        # In both of these, rows past the end read the last entry, which is zero.
        self._step_to_heir = np.zeros(self.replaced.max(initial=-1) + 2, np.intp)
        self._step_to_heir[self.replaced] = self.heirs - self.replaced
        self._predecessors = np.append(np.bincount(self.heirs), 0)  # how many each row has

    def __bool__(self) -> bool:
        return bool(len(self.replaced))

    def current(self, rows: Indices) -> Indices:
        """The rows, with each replaced item's heir in its place."""
        return rows + self._step_to_heir.take(rows, mode="clip") if self else rows

    def summed(self, amounts_of: Callable[[Indices], NDArray[_Amount]], rows: Indices) -> NDArray[_Amount]:
        """The rows' amounts, with those of each heir's predecessors added to its own."""
        amounts = amounts_of(rows)
        if self and len(places := self._predecessors.take(rows, mode="clip").nonzero()[0]):
            sizes = self._predecessors[rows[places]]
            predecessors = self.replaced[ranges(self.heirs.searchsorted(rows[places]), sizes)]
            amounts[places] += np.add.reduceat(amounts_of(predecessors), sizes.cumsum() - sizes)
        return amounts


def _chain_ends(replaced_by: Mapping[int, int]) -> dict[int, int]:
    """A chain that runs in a circle has no end. The store refuses one, but a worker may read half of a change."""
    ends: dict[int, int | None] = {}
    for row in replaced_by:
        chain = []
        while row in replaced_by and row not in ends:
            ends[row] = None
            chain.append(row)
            row = replaced_by[row]
        ends |= dict.fromkeys(chain, ends.get(row, row))
    return {row: end for row, end in ends.items() if end is not None}
