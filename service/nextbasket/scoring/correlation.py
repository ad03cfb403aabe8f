"""Products with a sparse item × item matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Floats, Indices


class Neighbours(NamedTuple):
    """Each item's strongest neighbours, shape (items + 1, width). The last index stands for any unknown item.

    Unused places hold that index and a weight of zero.
    """

    item_index: NDArray[np.int32]
    weight: Floats

    def spread(self, owner: Indices, item_index: Indices, amounts: Floats, owners: int) -> Floats:
        """x C for sparse vectors x, one an owner, as dense rows."""
        spread = np.zeros((owners, len(self.weight)), np.float32)
        cells = self.item_index.take(item_index, axis=0) + (owner * len(self.weight))[:, None]
        np.add.at(spread.ravel(), cells.ravel(), (self.weight.take(item_index, axis=0) * amounts[:, None]).ravel())
        return spread


def spread_entries(basket: Indices, item_index: Indices, correlation: Neighbours) -> tuple[Indices, Indices, Floats]:
    """x C as sparse entries (basket, item_index, value), sorted by basket, from a (basket, item_index) pair a line."""
    size = len(correlation.weight)
    cells = (basket[:, None] * size + correlation.item_index.take(item_index, axis=0)).ravel()
    # Sorting each cell with its place keeps the order of the sums, and is quicker than a stable argsort.
    keys = cells << 28 | np.arange(len(cells))
    keys.sort()
    cells = keys >> 28
    first = np.ones(len(cells), bool)
    np.not_equal(cells[1:], cells[:-1], out=first[1:])
    starts = first.nonzero()[0]
    values = np.add.reduceat(correlation.weight.take(item_index, axis=0).take(keys & 0xFFFFFFF), starts)
    baskets = cells.take(starts) // size
    return baskets, cells.take(starts) - baskets * size, values
