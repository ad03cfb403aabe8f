"""Replays a timeline to collect what tuning, the blend and validation work on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Indices
from nextbasket.customers.baskets import DAY_US
from nextbasket.customers.profile import NO_MODEL, pack
from nextbasket.model.bundle import Network
from nextbasket.model.encoder import Encoder
from nextbasket.scoring.query import Query
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.scoring.request import Request
from nextbasket.scoring.selection import Selector
from nextbasket.scoring.signals import SignalNames
from nextbasket.scoring.strategies import parts_of
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket_training.blend.examples import Example, ExampleMaker, with_strangers
from nextbasket_training.blend.model import Matches
from nextbasket_training.progress import Progress
from nextbasket_training.replay import Replay, Upcoming
from nextbasket_training.timeline import MAX_VALIDATION_BASKETS, Event, Periods
from nextbasket_training.tuning import FormulaTable, formula_table

WARM_UP_SHARE = 0.1  # of the timeline is too early for the store-wide figures to mean much
MAX_LAG = 32
_FIRST_BASKETS_PER_LATER, _LEAST_FIRST_BASKETS = 0.5, 1_000
# Some baskets are learned again: as many as wanted, within a least and a greatest share.
_ANONYMOUS = 500, 0.02, 0.3  # with their customer unknown, since a shop of regulars shows no such visit
_WITH_CART = 1_500, 0.25, 1.0  # with a part as the cart, of those that the companions were not counted from

_Visit = tuple[Request, list[str]]  # and the items to predict


class HeldOut(NamedTuple):
    """The validation baskets of returning users."""

    formulas: FormulaTable
    examples: list[Example]


class Collector:
    def __init__(
        self,
        events: Sequence[Event],
        periods: Periods,
        network: Network,
        names: SignalNames,
        progress: Progress,
        lag: int = MAX_LAG,
    ) -> None:
        self._events, self._periods, self._network, self._progress = events, periods, network, progress
        self._encoder = Encoder(network, NO_MODEL)
        hours = Counter(event.basket.timestamp_us % DAY_US for event in events)
        dates_only = sum(count for _, count in hours.most_common(2)) > len(events) / 2  # two, with summer time
        self._maker = ExampleMaker(names, Matches(network.tables, names), dates_only)
        later = events[len(events) // 2 :]
        self._lag = min(lag, len(later) // len({event.basket.timestamp_us // DAY_US for event in later}) // 4)

    def held_out(self, min_history: int = 1) -> HeldOut:
        events = self._events
        asked = [n for n in range(self._periods.validation, len(events)) if events[n].earlier >= min_history]
        selector, questions = self._replay(asked[:: -(-len(asked) // (2 * MAX_VALIDATION_BASKETS))], "Validating")
        rows, examples = [], []
        for batch in questions:
            requests, truths = self._requests(batch), [[*e.basket.items] for e, _ in batch]
            examples += self._maker.examples(selector.select(requests), truths)
            for request, truth in zip(requests, truths, strict=True):
                candidates = selector.select([request], exhaustive=True)
                bought = np.isin(candidates.item_rows, candidates.shop.items.known(truth))
                rows.append((parts_of(candidates, self._network.terms), bought, len(truth)))
        return HeldOut(formula_table(rows), examples)

    def examples(self, most: int, seed: int) -> list[Example]:
        """Baskets that the network has seen fill up what the later ones leave, without the network's signals."""
        rng, (blend, validation) = np.random.default_rng(seed), self._periods
        later = _latest_mostly(self._worth_asking(blend, validation, rng), most, rng)
        seen = _latest_mostly(self._worth_asking(int(WARM_UP_SHARE * blend), blend, rng), most - len(later), rng)
        selector, questions = self._replay([*seen.tolist(), *later.tolist()], "Computing signals")
        examples = []
        anonymous_share, cart_share = _share(len(seen) + len(later), *_ANONYMOUS), _share(len(later), *_WITH_CART)
        for batch in questions:
            known = [
                (request, sorted(e.basket.items)) for request, (e, _) in zip(self._requests(batch), batch, strict=True)
            ]
            anonymous = [(Request(None, r.query), truth) for r, truth in known if rng.random() < anonymous_share]
            with_carts = [self._with_carts(visits, cart_share, rng) for visits in (known, anonymous)]
            visits = list(chain(known, anonymous, *with_carts))
            for start in range(0, len(visits), MAX_BATCH):
                requests, truths = zip(*visits[start : start + MAX_BATCH], strict=True)
                examples += self._maker.examples(with_strangers(selector.select(requests), rng), truths, sampling=rng)
        return [example for example in examples if len(example.bought)]

    def _worth_asking(self, start: int, stop: int, rng: np.random.Generator) -> Indices:
        """Positions of returning customers' baskets, and of some first ones, which all teach much the same."""
        first = np.array([not event.earlier for event in self._events[start:stop]], bool)
        wanted = max(_FIRST_BASKETS_PER_LATER * np.count_nonzero(~first), _LEAST_FIRST_BASKETS)
        return start + np.flatnonzero(~first | (rng.random(len(first)) * np.count_nonzero(first) < wanted))

    def _with_carts(self, visits: Sequence[_Visit], share: float, rng: np.random.Generator) -> list[_Visit]:
        """Some of the visits again, with a part of the basket as the cart."""
        divided = []
        for request, truth in visits:
            if len(truth) > 1 and self._unseen(request.query.at_us) and rng.random() < share:
                items, size = [truth[n] for n in rng.permutation(len(truth))], rng.integers(1, len(truth))
                divided.append((replace(request, query=replace(request.query, cart=tuple(items[:size]))), items[size:]))
        return divided

    def _requests(self, batch: Sequence[Upcoming]) -> list[Request]:
        encoded = [bool(past.habits.baskets) and self._unseen(event.basket.timestamp_us) for event, past in batch]
        profiles = iter(self._encoder.profiles([past for _, past in compress(batch, encoded)]))
        requests = []
        for (event, past), by_network in zip(batch, encoded, strict=True):
            profile = next(profiles) if by_network else pack(past) if past.habits.baskets else ()
            requests.append(
                Request(event.user_id, Query(event.basket.timestamp_us, location=event.basket.location), *profile)
            )
        return requests

    def _unseen(self, at_us: int) -> bool:
        return at_us >= self._events[self._periods.blend].basket.timestamp_us

    def _replay(self, asked: list[int], text: str) -> tuple[Selector, Iterator[list[Upcoming]]]:
        replay, items = Replay(), self._network.items
        replay.shop.items.prefer([item.item_id for item in items])
        selector = Selector(replay.shop, Vocabulary(items, self._network.tables, replay.shop.items), self._maker.names)
        return selector, replay.questions(self._events, self._progress.over(asked, text), self._lag)


def _share(baskets: int, wanted: int, least: float, greatest: float) -> float:
    return min(max(wanted / max(baskets, 1), least), greatest)


def _latest_mostly(positions: Indices, count: int, rng: np.random.Generator) -> Indices:
    """Drawn from the last three times as many, so that a large shop's replay stays short and its examples recent."""
    pool = positions[len(positions) - min(3 * count, len(positions)) :]
    return np.sort(rng.permutation(pool)[:count])
