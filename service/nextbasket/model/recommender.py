"""One model serving one shop: profiles on a write, and on a read the stages of `scoring`, in order."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from nextbasket.arrays import Floats, Indices
from nextbasket.customers.profile import Profile, head_start
from nextbasket.customers.statistics import Statistics
from nextbasket.errors import InvalidInputError, NoTimingModelError
from nextbasket.model.bundle import Bundle
from nextbasket.model.encoder import Encoder
from nextbasket.model.timing import TimingModel
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.carts import NO_ROWS
from nextbasket.scoring.due import cycles_by_formula
from nextbasket.scoring.explanations import explanations
from nextbasket.scoring.query import Answer, AnswerWithForecast, Query, Recommendation, Strategy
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


class _Work(NamedTuple):
    """What a query needs done. Queries that need the same share a batch."""

    strategy: Strategy
    timing: TimingModel | None  # where the query is about the coming days
    items: bool
    forecast: bool


class Recommender:
    """Building one leaves the shop's answers as they are. To serve it, call `Shop.adopt` with the bundle's items."""

    def __init__(self, bundle: Bundle, shop: Shop) -> None:
        network, manifest = bundle.network, bundle.manifest
        self.bundle, self.version, self._shop, self._settings = bundle, bundle.version, shop, manifest.settings
        self._encoder, self._head_start = Encoder(network, bundle.tag), head_start(bundle.tag)
        self._timing = TimingModel.of(bundle)
        self._cycles = self._timing.cycles if self._timing else cycles_by_formula
        self._signal_names = SignalNames.of(manifest.signals)
        vocabulary = Vocabulary(network.items, network.tables, shop.items)
        self._selector = Selector(shop, vocabulary, self._signal_names, self._cycles)
        self._default, self._usual_basket_size = manifest.default_strategy, manifest.data.lines / manifest.data.baskets

    def profiles(self, users: Sequence[Statistics]) -> list[Profile]:
        return self._encoder.profiles(users)

    def is_current(self, head: bytes) -> bool:
        return head.startswith(self._head_start)

    def needs_tail(self, query: Query) -> bool:
        return query.narrow or query.explain or self._strategy(query) != "learned"

    def check(self, query: Query) -> None:
        """Raises where `recommend` would refuse the query."""
        self._work(query)

    def recommend(self, requests: Sequence[Request]) -> list[Answer]:
        """Heads must be current. A batch costs far less than its requests one by one. Raises ShopBehindError."""
        alike: defaultdict[_Work, list[int]] = defaultdict(list)
        for number, request in enumerate(requests):
            alike[self._work(request.query)].append(number)
        answers: dict[int, Answer] = {}
        for work, numbers in alike.items():
            size = MAX_BATCH if work.strategy == "learned" else 1
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                answers.update(zip(batch, self._answers([requests[n] for n in batch], work), strict=True))
        return [answers[number] for number in range(len(requests))]

    def _strategy(self, query: Query) -> Strategy:
        needs_probabilities = query.k is None or query.within_days is not None
        return query.strategy or ("learned" if needs_probabilities else self._default)

    def _work(self, query: Query) -> _Work:
        strategy, timed = self._strategy(query), query.within_days is not None
        if query.k is None and strategy != "learned":
            raise InvalidInputError("k", "`auto` needs the probabilities of the strategy `learned`; give a number")
        if timed and strategy != "learned" and not query.with_forecast:  # whose days are then for the forecast alone
            raise InvalidInputError("strategy", "`within_days` needs the probabilities of `learned`; name no other")
        if timed and not self._timing:
            raise NoTimingModelError(self.version)
        return _Work(strategy, self._timing if timed else None, query.k != 0, query.with_forecast)

    def _answers(self, requests: Sequence[Request], work: _Work) -> list[Answer]:
        if work.items:
            candidates, answers = self._with_items(requests, work)
        else:
            candidates = self._selector.select(requests)
            answers = [Answer(request.user_id, self.version, work.strategy, "personal", []) for request in requests]
        if not (work.timing and work.forecast):
            return answers
        forecasts = work.timing.forecasts(candidates, [request.user_id for request in requests])
        return [
            AnswerWithForecast(**asdict(answer), forecast=forecast)
            for answer, forecast in zip(answers, forecasts, strict=True)
        ]

    def _with_items(self, requests: Sequence[Request], work: _Work) -> tuple[Candidates, list[Answer]]:
        candidates, scores, lists = self._lists(requests, work)
        listed = iter(self._items(candidates, scores, np.concatenate([each.positions for each in lists])))
        answers = [
            Answer(request.user_id, self.version, work.strategy, each.source, list(islice(listed, len(each.positions))))
            for request, each in zip(requests, lists, strict=True)
        ]
        if explained := [n for n, request in enumerate(requests) if request.query.explain and answers[n].items]:
            chosen = np.concatenate([lists[n].positions for n in explained])
            reasons = explanations(
                candidates, chosen, self.bundle.network.terms, self._cycles, self._settings.empg_threshold
            )
            items = (item for n in explained for item in answers[n].items)
            moved_by = (rules for n in explained for rules in moves(candidates, scores, lists[n]))
            for item, explanation, rules in zip(items, reasons, moved_by, strict=True):
                item.explanation, explanation.moved_by = explanation, rules
        return candidates, answers

    def _lists(self, requests: Sequence[Request], work: _Work) -> tuple[Candidates, Floats, list[Listing]]:
        """Scores again with more candidates where the rules have left a list short."""
        strategy = work.strategy
        refills: list[Indices] = []
        for _ in range(1 + _MOST_REFILLS):
            candidates = self._selector.select(requests, strategy != "learned", refills)
            in_next_basket = partial(self._scores, candidates, strategy)
            timing = work.timing if strategy == "learned" else None
            scores = timing.scores(candidates, in_next_basket) if timing else in_next_basket()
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

    def _items(self, candidates: Candidates, scores: Floats, positions: Indices) -> list[Recommendation]:
        listed = self._shop.catalogue.of_rows(candidates.item_rows.take(positions).tolist())
        return [
            Recommendation(facts.item_id, score, facts.name, facts.category, facts.price, facts.attributes)
            for facts, score in zip(listed, scores.take(positions).tolist(), strict=True)
        ]
