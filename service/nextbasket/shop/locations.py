"""What each location has sold. Memory grows with the pairs of a location and an item that was sold there."""

from collections.abc import Mapping

import numpy as np

from nextbasket.arrays import Floats, Indices, Integers
from nextbasket.shop.counts import FULL_WEIGHT
from nextbasket.shop.item_table import ItemTable


class Locations:
    def __init__(self, items: ItemTable) -> None:
        self._items = items
        self._weights: dict[str, int] = {}
        self._sales: dict[str, tuple[Indices, Integers]] = {}  # item rows in order, and their weights

    def add_baskets(self, amounts: Mapping[str, int]) -> None:
        for location, amount in amounts.items():
            if summed := self._weights.pop(location, 0) + amount:
                self._weights[location] = summed

    def add_sales(self, location: str, amounts: Mapping[str, int]) -> None:
        rows, added = self._items.register(amounts), np.fromiter(amounts.values(), np.int64, len(amounts))
        known, weights = self._sales.pop(location, None) or (np.array([-1]), np.zeros(1, np.int64))
        places = known.searchsorted(rows)
        found = known.take(places, mode="clip") == rows
        weights[places[found]] += added[found]
        new = (~found).nonzero()[0]
        new = new[rows[new].argsort()]
        if len(new):
            known, weights = np.insert(known, places[new], rows[new]), np.insert(weights, places[new], added[new])
        if added.min() > 0 or weights.any():
            self._sales[location] = known, weights

    def baskets(self, location: str) -> float:
        return self._weights.get(location, 0) / FULL_WEIGHT

    def sales(self, location: str, rows: Indices) -> Floats:
        """The baskets there that held each item."""
        if location not in self._sales:
            return np.zeros(len(rows), np.float32)
        known, weights = self._sales[location]
        places = known.searchsorted(rows)
        found = known.take(places, mode="clip") == rows
        return np.asarray(weights.take(places, mode="clip") * found / FULL_WEIGHT, np.float32)
