"""What goes with a cart, for a whole batch at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextbasket.customers.statistics import PATTERN_BASKETS, Array
from nextbasket.model.vocabulary import Vocabulary
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.correlation import Neighbours
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.shop.item_table import ItemTable

COMPANIONS = 32  # candidates a cart, shared among its items


class CartLines(NamedTuple):
    owner: Array
    rows: Array
    companion_index: Array  # (lines, companions), strongest first
    companion_weight: Array
    sizes: Array  # (requests,)


class Carts:
    def __init__(self, companions: Neighbours, vocabulary: Vocabulary, items: ItemTable) -> None:
        self._companions, self._vocabulary, self._items = companions, vocabulary, items
        self._votes = np.zeros(MAX_BATCH * len(companions.weight), np.float32)  # all zero between calls

    def of(self, carts: Sequence[tuple[str, ...]]) -> CartLines | None:
        """None where no cart holds an item that the shop knows."""
        known = [self._items.known(sorted(set(cart))) for cart in carts] if any(carts) else []
        sizes = np.array([len(rows) for rows in known])
        if not sizes.any():
            return None
        rows = np.concatenate(known)
        item_index = self._vocabulary.item_index(rows)
        companions = (table.take(item_index, axis=0) for table in self._companions)
        return CartLines(np.arange(len(carts)).repeat(sizes), rows, next(companions), next(companions), sizes)

    def companions(self, lines: CartLines) -> tuple[Array, Array]:
        """Owners and item rows, with repeats."""
        share = np.arange(lines.companion_index.shape[1]) * lines.sizes[lines.owner, None] < COMPANIONS
        line, place = (share & (lines.companion_weight > 0)).nonzero()
        return lines.owner[line], self._vocabulary.rows[lines.companion_index[line, place]]

    def weigh(self, lines: CartLines, candidates: Candidates) -> None:
        """Fills in `candidates.cart` and `cart_size`."""
        candidates.cart_size[:] = lines.sizes
        cells = (lines.companion_index * MAX_BATCH + lines.owner[:, None]).ravel()
        np.add.at(self._votes, cells, lines.companion_weight.ravel())
        candidates.cart[0] = self._votes.take(candidates.item_index * MAX_BATCH + candidates.owner)
        self._votes.put(cells, 0)

        candidates.cart[1, : len(candidates.bought)] = _own_habit(lines, candidates)

        categories, category = self._vocabulary.categories, self._vocabulary.category(lines.rows)
        shares = (category > 0) / lines.sizes[lines.owner]
        by_category = np.bincount(lines.owner * categories + category, shares, len(lines.sizes) * categories)
        candidates.cart[2] = by_category.take(candidates.owner * categories + candidates.category)


def _own_habit(lines: CartLines, candidates: Candidates) -> Array:
    """An item's share of the user's last 32 baskets, each weighted by the square of how much of the cart it held."""
    bought = candidates.bought
    owner = candidates.owner[: len(bought)]
    patterns = bought["pattern"] << (candidates.habits[:, 0].astype(np.uint32).take(owner) - bought["last_basket"])
    held = np.unpackbits(patterns.view(np.uint8)).reshape(len(bought), PATTERN_BASKETS).astype(np.float32)
    cart_cells, cells = (
        np.sort(lines.rows * MAX_BATCH + lines.owner),
        candidates.rows[: len(bought)] * MAX_BATCH + owner,
    )
    in_cart = (cart_cells.take(cart_cells.searchsorted(cells), mode="clip") == cells).nonzero()[0]
    weights = ((np.arange(len(lines.sizes))[:, None] == owner[in_cart]) @ held[in_cart]) ** 2
    weights /= weights.sum(axis=1, keepdims=True) + 1
    habit: Array = np.einsum("ij,ij->i", held, weights.take(owner, axis=0))
    return habit
