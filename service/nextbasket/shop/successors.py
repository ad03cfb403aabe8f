"""Which items have been replaced, and by which."""

from collections.abc import Mapping

import numpy as np

from nextbasket.arrays import Indices


class Successors:
    """All by item row. An item's heir is the end of its chain of `replaced_by`."""

    def __init__(self, replaced_by: Mapping[int, int]) -> None:
        heir_of = _chain_ends(replaced_by)
        self.replaced = np.fromiter(heir_of, np.intp, len(heir_of))
        self.heirs = np.fromiter(heir_of.values(), np.intp, len(heir_of))  # one for each of `replaced`
        # The last entry, zero, serves every later row.
        self._step_to_heir = np.zeros(self.replaced.max(initial=-1) + 2, np.intp)
        self._step_to_heir[self.replaced] = self.heirs - self.replaced

    def __bool__(self) -> bool:
        return bool(len(self.replaced))

    def current(self, rows: Indices) -> Indices:
        """The rows, with each replaced item's heir in its place."""
        return rows + self._step_to_heir.take(rows, mode="clip") if self else rows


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
