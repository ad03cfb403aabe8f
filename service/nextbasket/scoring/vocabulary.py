"""Translates between a worker's item rows and what a model knows of those items."""

from collections.abc import Sequence

import numpy as np

from nextbasket.arrays import Indices
from nextbasket.scoring.tables import Tables
from nextbasket.shop.item import ItemFacts
from nextbasket.shop.item_table import ItemTable
from nextbasket.shop.successors import Successors


class Vocabulary:
    """An item's bundle_index is its place among the bundle's items, or `unknown`. The network's items come first."""

    def __init__(self, items: Sequence[ItemFacts], tables: Tables, item_table: ItemTable) -> None:
        self.tables, self.unknown = tables, len(items)
        self._item_table, self._rows = item_table, item_table.register([item.item_id for item in items])
        self.follow(Successors({}))

        # These three are by bundle_index. The code of no category is 0.
        codes: dict[str | None, int] = {None: 0}
        self.category = np.array([*(codes.setdefault(item.category, len(codes)) for item in items), 0])
        self.words = np.pad(tables.words, ((0, 1), (0, 0)))
        self.word_weights = np.pad(tables.word_weights, ((0, 1), (0, 0)))

        self.categories = len(codes)
        self.loyalty = np.zeros((tables.loyalty.shape[1], len(codes)), np.float32)  # a column for each category
        self.loyalty[:, self.category[:-1]] = tables.loyalty.T

    def follow(self, successors: Successors) -> None:
        """Gives each heir the lowest bundle_index, that of the best seller, among itself and its predecessors."""
        self.successors = successors
        self.item_rows = successors.current(self._rows[: self.tables.unknown])  # by item_index
        self._bundle_index = np.full(len(self._item_table) + 1, self.unknown)  # later items clip to the last entry
        self._bundle_index[self._rows] = np.arange(len(self._rows))
        np.minimum.at(self._bundle_index, successors.heirs, self._bundle_index[successors.replaced])

    def bundle_index(self, item_rows: Indices) -> Indices:
        return self._bundle_index.take(item_rows, mode="clip")

    def item_index(self, bundle_index: Indices) -> Indices:
        return np.minimum(bundle_index, self.tables.unknown)
