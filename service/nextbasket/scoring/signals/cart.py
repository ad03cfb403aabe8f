"""How the item goes with what is in the cart."""

import numpy as np

from nextbasket.arrays import Floats
from nextbasket.customers.statistics import PATTERN_BASKETS
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.scoring.signals.group import Signals, Values, group
from nextbasket.scoring.signals.trends import EXPECTED_SCALE


@group({"cart_companions": 0.01, "cart_lift": 1.0, "cart_habit": 0.05, "cart_category": 0.05}, version=2)
def with_cart(candidates: Candidates, signals: Signals) -> Values:
    cart, owner, vocabulary = candidates.cart, candidates.owner, candidates.vocabulary
    if not len(cart.item_rows):
        return {}
    category = vocabulary.category.take(vocabulary.bundle_index(cart.item_rows))
    cells, size = cart.owner * vocabulary.categories + category, len(cart.sizes) * vocabulary.categories
    category_shares = np.bincount(cells, (category > 0) / cart.sizes[cart.owner], size)
    return {
        "cart_companions": candidates.cart_pull,
        "cart_lift": candidates.cart_pull / (cart.sizes + 1).take(owner) / (signals["expected"] + EXPECTED_SCALE),
        "cart_habit": _own_habit(candidates),
        "cart_category": category_shares.take(
            owner * vocabulary.categories + vocabulary.category.take(candidates.bundle_index)
        ),
    }


def _own_habit(candidates: Candidates) -> Floats:
    """The item's share of the customer's last 32 baskets, each weighted by the square of the cart items it held."""
    cart, bought, buyer = candidates.cart, candidates.bought, candidates.buyer
    patterns = bought["pattern"] << (candidates.baskets.astype(np.uint32) - bought["last_basket"])
    held = np.unpackbits(patterns.view(np.uint8)).reshape(len(bought), PATTERN_BASKETS).astype(np.float32)
    cart_cells = np.sort(cart.item_rows * MAX_BATCH + cart.owner)
    cells = candidates.item_rows[candidates.own] * MAX_BATCH + buyer
    in_cart = (cart_cells.take(cart_cells.searchsorted(cells), mode="clip") == cells).nonzero()[0]
    weights = ((np.arange(len(cart.sizes))[:, None] == buyer[in_cart]) @ held[in_cart]) ** 2
    weights /= weights.sum(axis=1, keepdims=True) + 1
    habit: Floats = np.einsum("ij,ij->i", held, weights.take(buyer, axis=0))
    return habit
