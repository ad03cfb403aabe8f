"""One model serving one shop: profiles on a write, ranked answers on a read."""

from collections.abc import Sequence

import numpy as np

from nextbasket.customers.profile import Profile, head_start
from nextbasket.customers.statistics import ROW, Array, Habits, Statistics
from nextbasket.errors import InvalidInputError, ShopBehindError
from nextbasket.limits import MAX_K
from nextbasket.model.bundle import Bundle
from nextbasket.model.encoder import Encoder
from nextbasket.model.explanations import explanations
from nextbasket.model.gatherer import Gatherer
from nextbasket.model.strategies import BOUGHT_ITEMS_ONLY, formula_scores, parts_of
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.query import Answer, Query, Recommendation, Strategy
from nextbasket.scoring.ranking import MAX_BATCH, ranked, size_by_f1
from nextbasket.scoring.request import Request
from nextbasket.scoring.signals import signals
from nextbasket.shop.shop import Shop


class Recommender:
    def __init__(self, bundle: Bundle, shop: Shop) -> None:
        self.bundle, self.version, self._shop = bundle, bundle.version, shop
        self._encoder = Encoder(bundle.network, bundle.tag)
        self._gatherer = Gatherer(self._encoder, shop)
        self._head_start = head_start(bundle.tag)
        self._default = bundle.manifest.default_strategy
        shop.catalogue.set_defaults(bundle.network.items)

    def profiles(self, users: Sequence[Statistics]) -> list[Profile]:
        return self._encoder.profiles(users)

    def is_current(self, head: bytes) -> bool:
        return head.startswith(self._head_start)

    def needs_tail(self, query: Query) -> bool:
        # A named strategy is taken as it is, so that a query that `recommend` will refuse raises nothing here.
        return query.narrow or query.explain or (query.strategy or self._strategy(query)) != "learned"

    def recommend(self, requests: Sequence[Request]) -> list[Answer]:
        """Heads must be current. A batch costs far less than its requests one by one."""
        strategies = [self._strategy(request.query) for request in requests]
        learned = [request for request, strategy in zip(requests, strategies, strict=True) if strategy == "learned"]
        try:
            blended = iter(
                [
                    answer
                    for start in range(0, len(learned), MAX_BATCH)
                    for answer in self._by_blend(learned[start : start + MAX_BATCH])
                ]
            )
            return [
                next(blended) if strategy == "learned" else self._by_formula(request, strategy)
                for request, strategy in zip(requests, strategies, strict=True)
            ]
        except KeyError as error:
            raise ShopBehindError from error

    def _strategy(self, query: Query) -> Strategy:
        if query.k is not None:
            return query.strategy or self._default
        if query.strategy not in (None, "learned"):
            raise InvalidInputError("k", "`auto` needs the probabilities of the strategy `learned`; give a number")
        return "learned"

    def _by_blend(self, requests: Sequence[Request]) -> list[Answer]:
        candidates = self._gatherer.gather(requests)
        if not len(candidates.rows):
            return self._answers(requests, "learned", candidates, np.zeros(0))
        (probabilities,) = self.bundle.blend(
            *signals(candidates, self.bundle.manifest.settings.empg_threshold),
            candidates.state,
            candidates.taste,
            candidates.owner,
            candidates.item_index,
        )
        return self._answers(requests, "learned", candidates, probabilities)

    def _by_formula(self, request: Request, strategy: Strategy) -> Answer:
        candidates = self._gatherer.gather([request], exhaustive=True)
        parts = parts_of(candidates, self.bundle.network, self._shop)
        scores = formula_scores(strategy if request.head else "popular", parts, self.bundle.manifest.settings)
        if strategy != "popular" and request.query.cart:
            # A sure companion of the cart draws level with the best item.
            scores = scores + np.minimum(candidates.cart[0], 1) * scores.max(initial=0)
        if not request.query.fallback and strategy in BOUGHT_ITEMS_ONLY:
            candidates.eligible[len(candidates.bought) :] &= candidates.cart[0, len(candidates.bought) :] > 0
        return self._answers([request], strategy, candidates, scores)[0]

    def _answers(
        self, requests: Sequence[Request], strategy: Strategy, candidates: Candidates, scores: Array
    ) -> list[Answer]:
        answers, to_explain = [], []
        orders = ranked(scores, candidates.owner, candidates.eligible, len(requests))
        for number, (request, order) in enumerate(zip(requests, orders, strict=True)):
            query = request.query
            personal = strategy != "popular" and bool(request.head)
            if strategy != "popular" and not request.head:
                with_cart = candidates.cart[0, order] > 0
                personal, order = bool(with_cart.any()), order if query.fallback else order[with_cart]
            k = size_by_f1(scores[order[:MAX_K]], self._basket_size(candidates, number)) if query.k is None else query.k
            chosen = order[:k]
            items = self._described(candidates.rows.take(chosen).tolist(), scores.take(chosen).tolist())
            if query.explain and items:
                to_explain.append((request, chosen, items))
            answers.append(
                Answer(request.user_id, self.version, strategy, "personal" if personal else "popular", items)
            )
        if to_explain:
            self._explain(candidates, to_explain)
        return answers

    def _described(self, rows: list[int], scores: list[float]) -> list[Recommendation]:
        return [
            Recommendation(facts.item_id, score, facts.name, facts.category)
            for facts, score in zip(self._shop.catalogue.of_rows(rows), scores, strict=True)
        ]

    def _explain(self, candidates: Candidates, lists: list[tuple[Request, Array, list[Recommendation]]]) -> None:
        chosen = np.concatenate([positions for _, positions, _ in lists])
        bought, own = np.zeros(len(chosen), ROW), (chosen < len(candidates.bought)).nonzero()[0]
        bought.put(own, candidates.bought.take(chosen[own]))
        start = 0
        for request, positions, _ in lists:
            if request.tail:  # a best seller may be something that the user bought long ago
                keys = self._shop.items.keys[candidates.rows[positions]]
                bought[start : start + len(keys)] = request.statistics().rows_of(keys)
            start += len(positions)
        items = (item for _, _, listed in lists for item in listed)
        for item, why in zip(items, explanations(self.bundle, candidates, chosen, bought), strict=True):
            item.explanation = why

    def _basket_size(self, candidates: Candidates, number: int) -> float:
        """What is expected beyond the cart: the user's recent mean, shrunk toward the store's."""
        habits, data = Habits(*candidates.habits[number].tolist()), self.bundle.manifest.data
        whole = (habits.recent_lines + data.lines / data.baskets) / (habits.recent_baskets + 1)
        return max(whole - float(candidates.cart_size[number]), whole / 2)
