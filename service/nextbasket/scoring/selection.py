"""The candidates stage: the customer's items, the model's suggestions, the best sellers and the cart's companions."""

from collections.abc import Hashable, Sequence

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.customers.baskets import DAY_US, SECOND_US
from nextbasket.customers.profile import HEAD_ROWS, TERMS, ProfileArrays, arrays_of, embedding_type, joined, strongest
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.carts import Carts
from nextbasket.scoring.cells import cells_of, repeated
from nextbasket.scoring.due import CyclesOf, cycles_by_formula
from nextbasket.scoring.filters import allowed_rows, eligible
from nextbasket.scoring.followers import followers_of, most_frequent
from nextbasket.scoring.newcomers import Newcomers
from nextbasket.scoring.offers import ShopOffers, networks_best
from nextbasket.scoring.purchases import purchases
from nextbasket.scoring.query import Query
from nextbasket.scoring.request import Request
from nextbasket.scoring.signals import SignalNames
from nextbasket.scoring.variants import VariantOffers
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.figures import drop_trends
from nextbasket.shop.shop import Shop


class Selector:
    def __init__(
        self, shop: Shop, vocabulary: Vocabulary, names: SignalNames, cycles_of: CyclesOf = cycles_by_formula
    ) -> None:
        self._cycles_of, self._reads_transitions = cycles_of, "follows" in names.per_candidate
        self._shop, self._vocabulary, self._carts = shop, vocabulary, Carts(shop, vocabulary)
        self._embedding = embedding_type(vocabulary.tables.output.shape[1], vocabulary.tables.taste.shape[1])
        self._offers, self._variants = ShopOffers(shop), VariantOffers(shop, vocabulary)
        self._newcomers = Newcomers(shop, vocabulary)

    def select(
        self, requests: Sequence[Request], exhaustive: bool = False, refills: Sequence[Indices] = ()
    ) -> Candidates:
        """Takes at most `MAX_BATCH`. Raises ShopBehindError.

        `exhaustive` adds every item bought and the network's best, for the strategies that are defined by them.
        `refills` are further item rows for each request.
        """
        shop, queries = self._shop, [request.query for request in requests]
        relations = shop.catalogue.relations
        if self._vocabulary.successors is not relations.successors:
            self._vocabulary.follow(relations.successors)
        profiles, scored, masks, offers = [], [], [], []
        shared: dict[Hashable, tuple[Mask | None, Indices]] = {}
        for number, (request, query) in enumerate(zip(requests, queries, strict=True)):
            profile = arrays_of(request.head, request.tail, self._embedding)
            # Requests whose filters say nothing about the customer share their work.
            lacking = query.location in shop.catalogue.unavailable_at
            personal = query.narrow or query.exclude or query.cart
            filters = number if personal else (query.k, query.exclude_categories, lacking and query.location)
            if filters not in shared:
                allowed = allowed_rows(shop, query, profile, self._cycles_of)
                shared[filters] = allowed, self._offers.rows(query, allowed)
            allowed, offered = shared[filters]
            with_tail = request.tail and (exhaustive or query.narrow)
            scored.append(self._with_tail(profile, None if exhaustive else allowed) if with_tail else profile)
            if exhaustive:
                offered = np.concatenate([offered, networks_best(shop, self._vocabulary, profile, allowed)])
            if refills:
                offered = np.concatenate([offered, refills[number]])
            profiles.append(profile)
            masks.append(allowed)
            offers.append(offered)
        return self._laid_flat(queries, profiles, scored, masks, offers)

    def _laid_flat(
        self,
        queries: list[Query],
        profiles: list[ProfileArrays],
        scored: list[ProfileArrays],
        masks: list[Mask | None],
        offers: list[Indices],
    ) -> Candidates:
        """Each request's own items, and once each, the others that its filters allow."""
        shop, vocabulary, cart = self._shop, self._vocabulary, self._carts.lines(queries)
        each_habits, own_rows, _, embeddings, suggestions, own_terms = zip(*scored, strict=True)
        suggested, embedding = joined(suggestions), joined(embeddings)
        habits, stored, numbers = joined(each_habits), joined(own_rows), np.arange(len(queries))
        at_s = np.array(list(map(_visit_us, queries, habits["last_us"].tolist()))) / SECOND_US
        own = purchases(shop, stored, numbers.repeat(list(map(len, own_rows))))
        sources = [
            (own.owner, own.item_rows),
            (numbers.repeat(list(map(len, suggestions))), vocabulary.item_rows.take(suggested["item_index"])),
            (numbers.repeat(list(map(len, offers))), np.concatenate(offers)),
        ]
        last_bought_keys, followers = stored["key"].take(own.last_bought), {}
        if self._reads_transitions:
            followers = followers_of(shop.market.transitions, habits, own.rows, last_bought_keys, own.owner)
            requests, following = most_frequent(followers)
            sources.append((requests, vocabulary.successors.current(following)))
        if len(cart.owner):
            sources.append(self._carts.companions(cart))
        if shop.catalogue.relations.variants:
            sources.append(self._variants.of(own, len(queries)))
        owner, rows = map(np.concatenate, zip(*sources, strict=True))

        allowed = eligible(shop, masks, owner, rows)
        is_kept = allowed.copy()
        is_kept[repeated(cells_of(rows, owner))] = False
        is_kept[: len(own.rows)] = True
        kept = is_kept.nonzero()[0]
        no_terms = np.zeros(len(rows) - len(own.rows) - len(suggested), TERMS)
        terms = joined([joined(own_terms).take(own.last_bought), suggested["terms"], no_terms])
        owner, rows = owner.take(kept), rows.take(kept)

        market_rows, figures, bundle_index = self._newcomers.stand_ins(rows)
        if min(at_s.tolist()) < shop.market.trends_since_s:
            drop_trends(figures, at_s[owner] < shop.market.trends_since_s)
        return Candidates(
            shop=shop,
            vocabulary=vocabulary,
            queries=queries,
            profiles=profiles,
            at_s=at_s,
            habits=habits,
            state=embedding["state"].astype(np.float32),
            taste=embedding["taste"].astype(np.float32),
            cart=cart,
            allowed=masks,
            followers=followers,
            owner=owner,
            item_rows=rows,
            market_rows=market_rows,
            bundle_index=bundle_index,
            eligible=allowed.take(kept),
            figures=figures,
            terms=terms.take(kept),
            cart_pull=self._carts.pull(cart, owner, bundle_index),
            bought=own.rows,
            last_bought_keys=last_bought_keys,
        )

    def _with_tail(self, profile: ProfileArrays, allowed: Mask | None) -> ProfileArrays:
        """Adds the tail's rows to the head's: all, or the strongest allowed ones in place of those refused."""
        added, items, successors = profile.tail_rows, self._shop.items, self._vocabulary.successors
        if allowed is not None:
            room = HEAD_ROWS - int(np.count_nonzero(allowed[successors.current(items.find(profile.rows["key"]))]))
            added = added.compress(allowed[successors.current(items.find(added["key"]))])
            added = added.compress(strongest(added, room))
        terms = joined([profile.terms, np.zeros(len(added), TERMS)])
        return profile._replace(rows=joined([profile.rows, added]), terms=terms)


def _visit_us(query: Query, last_us: float) -> float:
    """A visit on a date alone is taken to be at the hour of the customer's last one. A horizon starts at midnight."""
    if query.hour_known or query.within_days is not None:
        return query.at_us
    return query.at_us + (last_us - query.at_us) % DAY_US
