"""One model serving one shop: profiles on a write, and on a read the stages of `scoring`, in order."""

from collections.abc import Sequence

import numpy as np

from nextbasket.arrays import Floats, Indices
from nextbasket.customers.profile import Profile, head_start
from nextbasket.customers.statistics import Statistics
from nextbasket.errors import InvalidInputError
from nextbasket.model.bundle import Bundle
from nextbasket.model.encoder import Encoder
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.carts import NO_ROWS
from nextbasket.scoring.explanations import explanations
from nextbasket.scoring.query import Answer, Query, Recommendation, Strategy
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.scoring.request import Request
from nextbasket.scoring.rules import Listing, listings, moves
from nextbasket.scoring.selection import Selector
from nextbasket.scoring.signals import SignalNames, Signals
from nextbasket.scoring.strategies import by_blend, by_formula
from nextbasket.scoring.variants import with_variant_evidence
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.shop import Shop

_MOST_REFILLS = 3  # a refill can displace another item, and so leave room for one more


class Recommender:
    """Building one changes no other's answers. Whoever serves it calls `Shop.adopt` with the bundle's items."""

    def __init__(self, bundle: Bundle, shop: Shop) -> None:
        network, manifest = bundle.network, bundle.manifest
        self.bundle, self.version, self._shop, self._settings = bundle, bundle.version, shop, manifest.settings
        self._encoder, self._head_start = Encoder(network, bundle.tag), head_start(bundle.tag)
        self._selector = Selector(shop, Vocabulary(network.items, network.tables, shop.items))
        self._signal_names = SignalNames.of(manifest.signals)
        self._default, self._usual_basket_size = manifest.default_strategy, manifest.data.lines / manifest.data.baskets

    def profiles(self, users: Sequence[Statistics]) -> list[Profile]:
        return self._encoder.profiles(users)

    def is_current(self, head: bytes) -> bool:
        return head.startswith(self._head_start)

    def needs_tail(self, query: Query) -> bool:
        # A named strategy is taken as it is, so that a query that `recommend` will refuse raises nothing here.
        return query.narrow or query.explain or (query.strategy or self._strategy(query)) != "learned"

    def recommend(self, requests: Sequence[Request]) -> list[Answer]:
        """Heads must be current. A batch costs far less than its requests one by one. Raises ShopBehindError."""
        strategies = [self._strategy(request.query) for request in requests]
        learned = [request for request, strategy in zip(requests, strategies, strict=True) if strategy == "learned"]
        batches = (learned[start : start + MAX_BATCH] for start in range(0, len(learned), MAX_BATCH))
        blended = (answer for batch in batches for answer in self._answers(batch, "learned"))
        return [
            next(blended) if strategy == "learned" else self._answers([request], strategy)[0]
            for request, strategy in zip(requests, strategies, strict=True)
        ]

    def _strategy(self, query: Query) -> Strategy:
        if query.k is not None:
            return query.strategy or self._default
        if query.strategy not in (None, "learned"):
            raise InvalidInputError("k", "`auto` needs the probabilities of the strategy `learned`; give a number")
        return "learned"

    def _answers(self, requests: Sequence[Request], strategy: Strategy) -> list[Answer]:
        candidates, scores, lists = self._lists(requests, strategy)
        answers = [
            Answer(request.user_id, self.version, strategy, listing.source, self._items(candidates, scores, listing))
            for request, listing in zip(requests, lists, strict=True)
        ]
        if explained := [n for n, request in enumerate(requests) if request.query.explain and answers[n].items]:
            chosen = np.concatenate([lists[n].positions for n in explained])
            reasons = explanations(candidates, chosen, self.bundle.network.terms, self._settings.empg_threshold)
            items = (item for n in explained for item in answers[n].items)
            moved_by = (rules for n in explained for rules in moves(candidates, scores, lists[n]))
            for item, explanation, rules in zip(items, reasons, moved_by, strict=True):
                item.explanation, explanation.moved_by = explanation, rules
        return answers

    def _lists(self, requests: Sequence[Request], strategy: Strategy) -> tuple[Candidates, Floats, list[Listing]]:
        """Scores again with more candidates where the rules have left a list short."""
        refills: list[Indices] = []
        for _ in range(1 + _MOST_REFILLS):
            candidates = self._selector.select(requests, strategy != "learned", refills)
            scores = self._scores(candidates, strategy)
            if self._shop.catalogue.relations.variants and strategy != "popular":
                scores = with_variant_evidence(candidates, scores)
            lists = listings(candidates, scores, strategy, self._usual_basket_size)
            if not any(len(listing.refill) for listing in lists):
                break
            earlier = refills or [NO_ROWS] * len(lists)
            refills = [np.concatenate([rows, listing.refill]) for rows, listing in zip(earlier, lists, strict=True)]
        return candidates, scores, lists

    def _scores(self, candidates: Candidates, strategy: Strategy) -> Floats:
        if strategy == "learned":
            return by_blend(Signals(candidates, self._settings.empg_threshold), self._signal_names, self.bundle.blend)
        return by_formula(strategy, candidates, self.bundle.network.terms, self._settings)

    def _items(self, candidates: Candidates, scores: Floats, listing: Listing) -> list[Recommendation]:
        listed = self._shop.catalogue.of_rows(candidates.item_rows.take(listing.positions).tolist())
        return [
            Recommendation(facts.item_id, score, facts.name, facts.category, facts.price, facts.attributes)
            for facts, score in zip(listed, scores.take(listing.positions).tolist(), strict=True)
        ]
