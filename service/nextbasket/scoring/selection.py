"""The candidates stage: the customer's items, the model's suggestions, the best sellers and the cart's companions."""

from collections.abc import Sequence

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.customers.baskets import SECOND_US
from nextbasket.customers.profile import HEAD_ROWS, TERMS, ProfileArrays, arrays_of, embedding_type, joined, strongest
from nextbasket.limits import MAX_K
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.carts import NO_ROWS, Carts
from nextbasket.scoring.filters import allowed_rows, best_sellers, eligible
from nextbasket.scoring.query import Query
from nextbasket.scoring.ranking import MAX_BATCH, top_cells
from nextbasket.scoring.request import Request
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.figures import drop_trends
from nextbasket.shop.shop import Shop

BEST_SELLERS = MAX_K
NETWORK_CANDIDATES = 300
_UNSEEN = np.iinfo(np.int32).max


class Selector:
    def __init__(self, shop: Shop, vocabulary: Vocabulary) -> None:
        self._shop, self._vocabulary, self._carts = shop, vocabulary, Carts(shop, vocabulary)
        self._embedding = embedding_type(vocabulary.tables.output.shape[1], vocabulary.tables.taste.shape[1])
        self._first_place = np.zeros(0, np.int32)  # all `_UNSEEN` between calls

    def select(self, requests: Sequence[Request], exhaustive: bool = False) -> Candidates:
        """Takes at most `MAX_BATCH`. Raises ShopBehindError.

        `exhaustive` adds every item bought and the network's best, for the strategies that are defined by them.
        """
        shop, queries = self._shop, [request.query for request in requests]
        usual_sellers = best_sellers(shop, None, BEST_SELLERS, MAX_K)
        profiles, masks, offers = [], [], []
        for request in requests:
            profile = arrays_of(request.head, request.tail, self._embedding)
            allowed = allowed_rows(shop, request.query, profile)
            if request.tail and (exhaustive or request.query.narrow):
                profile = self._with_tail(profile, None if exhaustive else allowed)
            offered = usual_sellers if allowed is None else self._allowed_sellers(request.query, allowed)
            if exhaustive:
                offered = np.concatenate([offered, self._networks_best(profile, allowed)])
            profiles.append(profile)
            masks.append(allowed)
            offers.append(offered)
        return self._laid_flat(queries, profiles, masks, offers)

    def _laid_flat(
        self, queries: list[Query], profiles: list[ProfileArrays], masks: list[Mask | None], offers: list[Indices]
    ) -> Candidates:
        """Each request's own items, and once each, the others that its filters allow."""
        shop, vocabulary, cart = self._shop, self._vocabulary, self._carts.lines(queries)
        habits, own_rows, _, embeddings, suggestions, own_terms = zip(*profiles, strict=True)
        bought, suggested, embedding = joined(own_rows), joined(suggestions), joined(embeddings)
        sizes = list(map(len, (*own_rows, *suggestions, *offers)))
        owner = (np.arange(len(sizes)) % len(queries)).repeat(sizes)
        rows = np.concatenate([shop.items.find(bought["key"]), vocabulary.item_rows[suggested["item_index"]], *offers])
        if len(cart.owner):
            owner, rows = map(np.concatenate, zip((owner, rows), self._carts.companions(cart), strict=True))

        allowed = eligible(shop, masks, owner, rows)
        kept = allowed & self._first_mentions(rows * MAX_BATCH + owner)
        kept[: len(bought)] = True
        terms = joined([*own_terms, suggested["terms"], np.zeros(len(rows) - len(bought) - len(suggested), TERMS)])
        owner, rows = owner[kept], rows[kept]

        at_s = np.array([query.at_us / SECOND_US for query in queries])
        figures, bundle_index = shop.market.figures(rows), vocabulary.bundle_index(rows)
        if (long_ago := at_s < shop.market.trends_since_s).any():
            drop_trends(figures, long_ago[owner])
        return Candidates(
            shop=shop,
            vocabulary=vocabulary,
            queries=queries,
            profiles=profiles,
            at_s=at_s,
            habits=joined(habits),
            state=embedding["state"].astype(np.float32),
            taste=embedding["taste"].astype(np.float32),
            cart=cart,
            owner=owner,
            item_rows=rows,
            bundle_index=bundle_index,
            eligible=allowed[kept],
            figures=figures,
            terms=terms.compress(kept),
            cart_pull=self._carts.pull(cart, owner, bundle_index),
            bought=bought,
        )

    def _with_tail(self, profile: ProfileArrays, allowed: Mask | None) -> ProfileArrays:
        """Adds the tail's rows to the head's: all, or the strongest allowed ones in place of those refused."""
        added, find = profile.tail_rows, self._shop.items.find
        if allowed is not None:
            room = HEAD_ROWS - int(np.count_nonzero(allowed[find(profile.rows["key"])]))
            added = added.compress(allowed[find(added["key"])])
            added = added.compress(strongest(added, room))
        terms = joined([profile.terms, np.zeros(len(added), TERMS)])
        return profile._replace(rows=joined([profile.rows, added]), terms=terms)

    def _allowed_sellers(self, query: Query, allowed: Mask) -> Indices:
        if query.mode == "repeat" or query.due_within_days is not None:
            return NO_ROWS
        return best_sellers(self._shop, allowed, BEST_SELLERS, query.k or BEST_SELLERS // 2)

    def _networks_best(self, profile: ProfileArrays, allowed: Mask | None) -> Indices:
        (state,), rows = profile.embedding["state"].astype(np.float32), self._vocabulary.item_rows
        if not state.any():
            return NO_ROWS
        logits = self._vocabulary.tables.output[: len(rows)] @ state
        logits[self._shop.catalogue.hidden[rows] if allowed is None else ~allowed[rows]] = -np.inf
        _, best = top_cells(logits[None], NETWORK_CANDIDATES, above=-np.inf)
        return rows.take(best)

    def _first_mentions(self, cells: Indices) -> Mask:
        if len(self._first_place) < MAX_BATCH * len(self._shop.items):
            self._first_place = np.full(MAX_BATCH * len(self._shop.items) * 5 // 4, _UNSEEN, np.int32)
        places = np.arange(len(cells), dtype=np.int32)
        np.minimum.at(self._first_place, cells, places)
        first: Mask = self._first_place.take(cells) == places
        self._first_place.put(cells, _UNSEEN)
        return first
