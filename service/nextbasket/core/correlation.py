"""Products with a sparse item × item matrix."""

from typing import NamedTuple

import numpy as np

from nextbasket.core.statistics import Array


class Neighbours(NamedTuple):
    """Each item's strongest neighbours, shape (items + 1, width). The last index stands for any unknown item.

    Unused places hold that index and a weight of zero.
    """

    item_index: Array
    weight: Array

    def spread(self, item_index: Array, amounts: Array) -> Array:
        """x C for one sparse x, as a dense vector."""
        weights = self.weight.take(item_index, axis=0) * amounts[:, None]
        return np.bincount(self.item_index.take(item_index, axis=0).ravel(), weights.ravel(), len(self.weight))


class BasketEntries(NamedTuple):
    """Baskets x and their products x C as sparse entries, sorted by basket: what a network reads."""

    basket: Array
    item_index: Array
    bought: Array  # x
    spread: Array  # x C


def basket_entries(basket: Array, item_index: Array, correlation: Neighbours) -> BasketEntries:
    """From one (basket, item_index) pair per order line."""
    size = len(correlation.weight)
    columns = np.concatenate([item_index[:, None], correlation.item_index.take(item_index, axis=0)], axis=1)
    cells = (basket[:, None] * size + columns).ravel()
    order = cells.argsort()
    cells = cells[order]
    first = np.ones(len(cells), bool)
    first[1:] = cells[1:] != cells[:-1]
    entry: Array = np.empty(len(cells), np.intp)
    entry[order] = first.cumsum() - 1
    entry, cells = entry.reshape(columns.shape), cells[first]
    bought = np.zeros(len(cells), np.float32)
    bought[entry[:, 0]] = 1
    spread = np.bincount(entry[:, 1:].ravel(), correlation.weight.take(item_index, axis=0).ravel(), len(cells))
    return BasketEntries(cells // size, cells % size, bought, spread.astype(np.float32))
