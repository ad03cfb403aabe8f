"""Translates between a worker's item rows and what a model knows of those items."""

import numpy as np

from nextbasket.customers.statistics import Array
from nextbasket.model.bundle import Network
from nextbasket.shop.item_table import ItemTable


class Vocabulary:
    def __init__(self, network: Network, items: ItemTable) -> None:
        item_ids = [item.item_id for item in network.items]
        rows, known = items.register(item_ids), len(network.tables.output) - 1
        items.prefer(item_ids)
        self.rows = rows[:known]
        # The last entry serves the rows of items that appear later.
        self._item_index = np.full(len(items) + 1, known)
        self._item_index[self.rows] = np.arange(known)
        codes: dict[str | None, int] = {None: 0}
        self._category = np.zeros(len(items) + 1, np.intp)
        self._category[rows] = [codes.setdefault(item.category, len(codes)) for item in network.items]
        self.categories = len(codes)
        self.loyalty = np.zeros((network.tables.loyalty.shape[1], len(codes)), np.float32)  # by category
        self.loyalty[:, self._category[rows]] = network.tables.loyalty.T
        words = network.tables.words.shape[1]
        self._words, self._word_weights = (np.zeros((len(items) + 1, words), kind) for kind in (np.int16, np.float32))
        self._words[rows], self._word_weights[rows] = network.tables.words, network.tables.word_weights

    def words(self, rows: Array) -> tuple[Array, Array]:
        return self._words.take(rows, axis=0, mode="clip"), self._word_weights.take(rows, axis=0, mode="clip")

    def item_index(self, rows: Array) -> Array:
        return self._item_index.take(rows, mode="clip")

    def category(self, rows: Array) -> Array:
        """0 where the model was told none."""
        return self._category.take(rows, mode="clip")
