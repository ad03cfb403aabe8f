"""The groups of items that are sizes or flavours of one product."""

import numpy as np

from nextbasket.arrays import Indices, Integers
from nextbasket.shop.item_table import ranges

NO_GROUP = 0


class Variants:
    """Groups are numbered from 1, differently in each worker. An item that is alone in its group has none."""

    def __init__(self, group_hashes: Integers) -> None:
        """Takes the hash of each row's group, or 0."""
        rows = group_hashes.nonzero()[0]
        _, codes, sizes = np.unique(group_hashes[rows], return_inverse=True, return_counts=True)
        shared = sizes > 1
        self.sizes: Indices = np.append(0, sizes[shared])  # by group
        rows, groups = rows[shared[codes]], shared.cumsum()[codes[shared[codes]]]
        self.rows = rows[groups.argsort(kind="stable")]  # of every variant, a group after another
        self.starts: Indices = self.sizes.cumsum() - self.sizes  # by group, its place in `rows`
        # Rows past the end read the last entry.
        self._groups = np.full(rows.max(initial=-1) + 2, NO_GROUP, np.intp)
        self._groups[rows] = groups

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def groups_of(self, rows: Indices) -> Indices:
        return self._groups.take(rows, mode="clip")

    def members(self, groups: Indices) -> Indices:
        """The rows of all variants in these groups."""
        return self.rows.take(ranges(self.starts[groups], self.sizes[groups]))
