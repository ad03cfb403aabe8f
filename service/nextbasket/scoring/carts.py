"""A batch's carts, and the items that go with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Indices
from nextbasket.scoring.query import Query
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.shop import Shop

COMPANIONS = 32  # candidates a cart, shared among its items
NO_ROWS = np.zeros(0, np.intp)


class CartLines(NamedTuple):
    """The carts' items, but for those that the shop does not know."""

    sizes: Indices  # (requests,)
    owner: Indices = NO_ROWS
    item_rows: Indices = NO_ROWS
    item_index: Indices = NO_ROWS


class Carts:
    def __init__(self, shop: Shop, vocabulary: Vocabulary) -> None:
        self._shop, self._vocabulary = shop, vocabulary
        self._index, self._weight = vocabulary.tables.companion_index, vocabulary.tables.companion_weight
        self._votes = np.zeros(MAX_BATCH * len(self._weight), np.float32)  # all zero between calls

    def lines(self, queries: Sequence[Query]) -> CartLines:
        if not any(query.cart for query in queries):
            return CartLines(np.zeros(len(queries), np.intp))
        carts = [self._rows(query.cart) for query in queries]
        owner, rows = np.arange(len(carts)).repeat([len(cart) for cart in carts]), np.concatenate(carts)
        on_sale = self._shop.on_sale(rows)
        owner, rows = owner[on_sale], rows[on_sale]
        item_index = self._vocabulary.item_index(self._vocabulary.bundle_index(rows))
        return CartLines(np.bincount(owner, minlength=len(carts)), owner, rows, item_index)

    def _rows(self, cart: tuple[str, ...]) -> Indices:
        rows = self._vocabulary.successors.current(self._shop.items.known(sorted(set(cart))))
        return np.array(list(dict.fromkeys(rows.tolist())), np.intp)

    def companions(self, cart: CartLines) -> tuple[Indices, Indices]:
        """Owners and item rows, with repeats. A table lists an item's strongest companions first."""
        within_share = np.arange(self._index.shape[1]) * cart.sizes[cart.owner, None] < COMPANIONS
        line, place = (within_share & (self._weight.take(cart.item_index, axis=0) > 0)).nonzero()
        return cart.owner[line], self._vocabulary.item_rows[self._index[cart.item_index[line], place]]

    def pull(self, cart: CartLines, owner: Indices, bundle_index: Indices) -> Floats:
        """Each candidate's weights as a companion, summed over its cart."""
        if not len(cart.owner):
            return np.zeros(len(owner), np.float32)
        cells = (self._index.take(cart.item_index, axis=0) * MAX_BATCH + cart.owner[:, None]).ravel()
        np.add.at(self._votes, cells, self._weight.take(cart.item_index, axis=0).ravel())
        pull = self._votes.take(self._vocabulary.item_index(bundle_index) * MAX_BATCH + owner)
        self._votes.put(cells, 0)
        return pull
