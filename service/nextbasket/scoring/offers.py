"""Candidates that the shop puts forward, beside those that come from a customer's profile and cart."""

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.customers.profile import ProfileArrays
from nextbasket.limits import MAX_K
from nextbasket.scoring.carts import NO_ROWS
from nextbasket.scoring.filters import best_sellers
from nextbasket.scoring.query import Query
from nextbasket.scoring.ranking import top_cells
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.shop import Shop

BEST_SELLERS = MAX_K
BOOSTED_CANDIDATES = 2_000
NETWORK_CANDIDATES = 300


class ShopOffers:
    """The best sellers and the boosted items. Without a filter, they stay the same until the shop changes."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._made_for: object = None
        self._unfiltered = NO_ROWS

    def rows(self, query: Query, allowed: Mask | None) -> Indices:
        shop = self._shop
        if allowed is None:
            if self._made_for != shop.version:
                self._unfiltered = self._with_boosted(best_sellers(shop, None, BEST_SELLERS, MAX_K), None)
                self._made_for = shop.version
            return self._unfiltered
        if query.mode == "repeat" or query.due_within_days is not None:
            return self._with_boosted(NO_ROWS, allowed)
        return self._with_boosted(best_sellers(shop, allowed, BEST_SELLERS, query.k or BEST_SELLERS // 2), allowed)

    def _with_boosted(self, sellers: Indices, allowed: Mask | None) -> Indices:
        shop = self._shop
        boosted = shop.catalogue.relations.boosts.raised
        if len(boosted) > BOOSTED_CANDIDATES:
            boosted = boosted[~shop.catalogue.hidden[boosted] if allowed is None else allowed[boosted]]
            boosted = shop.market.best(boosted, BOOSTED_CANDIDATES)
        return np.concatenate([sellers, boosted]) if len(boosted) else sellers


def networks_best(shop: Shop, vocabulary: Vocabulary, profile: ProfileArrays, allowed: Mask | None) -> Indices:
    (state,), rows = profile.embedding["state"].astype(np.float32), vocabulary.item_rows
    if not state.any():
        return NO_ROWS
    logits = vocabulary.tables.output[: len(rows)] @ state
    logits[shop.catalogue.hidden[rows] if allowed is None else ~allowed[rows]] = -np.inf
    _, best = top_cells(logits[None], NETWORK_CANDIDATES, above=-np.inf)
    return rows.take(best)
