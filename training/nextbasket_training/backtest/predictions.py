"""Asks for each future basket before it is revealed, as a shop would ask the service."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Integers, Mask
from nextbasket.customers.statistics import Statistics, item_keys
from nextbasket.model.bundle import Bundle
from nextbasket.model.recommender import Recommender
from nextbasket.scoring.query import Query, Recommendation, Strategy
from nextbasket.scoring.request import Request
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.splits import Split
from nextbasket_training.metrics import hit_matrix
from nextbasket_training.progress import SILENT, Progress
from nextbasket_training.replay import Replay
from nextbasket_training.timeline import Event

QueryOf = Callable[[Event, Statistics], Query]


class Contender(NamedTuple):
    bundle: Bundle
    query: QueryOf


def asking(bundle: Bundle, strategy: Strategy | None, k: int) -> Contender:
    """Asks at the time and the place of the visit."""
    return Contender(
        bundle, lambda event, _: Query(event.basket.timestamp_us, k, strategy, location=event.basket.location)
    )


@dataclass(frozen=True)
class Predictions:
    events: list[Event]
    repeats: list[set[str]]  # of each basket, the items that its user had bought before
    lists: dict[str, list[list[Recommendation]]]  # by contender

    @property
    def sizes(self) -> Integers:
        return np.array([len(event.basket.items) for event in self.events])

    @property
    def earlier(self) -> Integers:
        return np.array([event.earlier for event in self.events])

    def item_ids(self, name: str) -> list[list[str]]:
        return [[item.item_id for item in items] for items in self.lists[name]]

    def hits(self, name: str, k: int) -> Mask:
        return hit_matrix(self.item_ids(name), [event.basket.items for event in self.events], k)


def predict(
    split: Split,
    contenders: Mapping[str, Contender],
    min_history: int = 0,
    progress: Progress = SILENT,
    facts: Sequence[ItemFacts] = (),
) -> Predictions:
    """Each bundle serves a shop of its own, as it would alone, with these `facts` set over its own."""
    lists: dict[str, list[list[Recommendation]]] = {}
    for bundle in {id(bundle): bundle for bundle, _ in contenders.values()}.values():
        queries = {name: contender.query for name, contender in contenders.items() if contender.bundle is bundle}
        result = _predict(split, bundle, queries, min_history, progress, facts)
        lists |= result.lists
    return Predictions(result.events, result.repeats, {name: lists[name] for name in contenders})


def _predict(
    split: Split,
    bundle: Bundle,
    queries: Mapping[str, QueryOf],
    min_history: int,
    progress: Progress,
    facts: Sequence[ItemFacts],
) -> Predictions:
    replay = Replay()
    replay.shop.adopt(bundle.network.items)
    replay.shop.catalogue.update(facts)
    recommender = Recommender(bundle, replay.shop)
    replay.reveal(split.history)
    asked = [n for n, event in enumerate(split.future) if event.earlier >= min_history]
    result = Predictions([], [], {name: [] for name in queries})
    for questions in replay.questions(split.future, progress.over(asked, "Predicting")):
        # A basket of the same moment is not an earlier one.
        batch = [(event._replace(earlier=int(past.habits.baskets)), past) for event, past in questions]
        batch = [(event, past) for event, past in batch if event.earlier >= min_history]
        known = {event.user_id: past for event, past in batch if past.habits.baskets}
        profiles = dict(zip(known, recommender.profiles(list(known.values())), strict=True))
        for name, query in queries.items():
            requests = [Request(e.user_id, query(e, past), *profiles.get(e.user_id, ())) for e, past in batch]
            result.lists[name] += [answer.items for answer in recommender.recommend(requests)]
        for event, past in batch:
            counts = past.rows_of(item_keys(event.basket.items))["count"]
            result.events.append(event)
            result.repeats.append({item for item, count in zip(event.basket.items, counts, strict=True) if count})
    return result
