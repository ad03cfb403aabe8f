"""Asks for each future basket before it is revealed, as a shop would ask the service."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextbasket.customers.statistics import Array, Statistics, item_keys
from nextbasket.model.bundle import Bundle
from nextbasket.model.recommender import Recommender
from nextbasket.scoring.query import Query, Recommendation, Strategy
from nextbasket.scoring.request import Request
from nextbasket_training.backtest.splits import Split
from nextbasket_training.metrics import hit_matrix
from nextbasket_training.progress import SILENT, Progress
from nextbasket_training.replay import Replay
from nextbasket_training.timeline import Event


class Contender(NamedTuple):
    bundle: Bundle
    query: Callable[[Event, Statistics], Query]


def asking(bundle: Bundle, strategy: Strategy | None, k: int) -> Contender:
    """Asks at the time of the visit."""
    return Contender(bundle, lambda event, _: Query(event.basket.timestamp_us, k, strategy))


@dataclass(frozen=True)
class Predictions:
    events: list[Event]
    repeats: list[set[str]]  # of each basket, the items that its user had bought before
    lists: dict[str, list[list[Recommendation]]]  # by contender

    @property
    def sizes(self) -> Array:
        return np.array([len(event.basket.items) for event in self.events])

    @property
    def earlier(self) -> Array:
        return np.array([event.earlier for event in self.events])

    def item_ids(self, name: str) -> list[list[str]]:
        return [[item.item_id for item in items] for items in self.lists[name]]

    def hits(self, name: str, k: int) -> Array:
        return hit_matrix(self.item_ids(name), [event.basket.items for event in self.events], k)


def predict(
    split: Split, contenders: Mapping[str, Contender], min_history: int = 0, progress: Progress = SILENT
) -> Predictions:
    replay = Replay()
    bundles = {id(contender.bundle): contender.bundle for contender in contenders.values()}
    recommenders = {key: Recommender(bundle, replay.shop) for key, bundle in bundles.items()}
    replay.reveal(split.history)
    asked = [n for n, event in enumerate(split.future) if event.earlier >= min_history]
    result = Predictions([], [], {name: [] for name in contenders})
    for questions in replay.questions(split.future, progress.over(asked, "Predicting")):
        # A basket of the same moment is not an earlier one.
        batch = [(event._replace(earlier=int(past.habits.baskets)), past) for event, past in questions]
        batch = [(event, past) for event, past in batch if event.earlier >= min_history]
        known = {event.user_id: past for event, past in batch if past.habits.baskets}
        profiles = {
            key: dict(zip(known, recommender.profiles(list(known.values())), strict=True))
            for key, recommender in recommenders.items()
        }
        for name, (bundle, query) in contenders.items():
            requests = [
                Request(event.user_id, query(event, past), *profiles[id(bundle)].get(event.user_id, ()))
                for event, past in batch
            ]
            result.lists[name] += [answer.items for answer in recommenders[id(bundle)].recommend(requests)]
        for event, past in batch:
            counts = past.rows_of(item_keys(event.basket.items))["count"]
            result.events.append(event)
            result.repeats.append({item for item, count in zip(event.basket.items, counts, strict=True) if count})
    return result
