"""Scores arriving baskets against what would have been recommended just before."""

import logging
import math
import time
from collections.abc import Collection

from nextbasket.customers.baskets import Basket
from nextbasket.customers.profile import unpack
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.observer import Observer
from nextbasket.errors import ShopBehindError
from nextbasket.scoring.query import Answer, Query
from nextbasket.scoring.request import Request
from nextbasket.store.records import Record

log = logging.getLogger(__name__)

_GAINS = [1 / math.log2(rank + 2) for rank in range(10)]


def ndcg(answer: Answer, bought: Collection[str]) -> float:
    found = sum(gain for gain, item in zip(_GAINS, answer.items, strict=False) if item.item_id in bought)
    return found / sum(_GAINS[: len(bought)])


class LiveAccuracy:
    """The sample is a rate, so a small shop has every basket scored and a large one pays a fixed price."""

    def __init__(self, model: LiveModel, observer: Observer, samples_per_second: float) -> None:
        self._model, self._observer, self._rate = model, observer, samples_per_second
        self._next_at = 0.0

    def sample(self, record: Record, basket: Basket) -> None:
        """Takes a stored basket, and the user as they were before it. Never raises, since the write has succeeded."""
        try:
            if scores := self._scores(record, basket):
                self._observer.accuracy(*scores)
        except Exception:
            log.exception("A basket could not be scored for live accuracy.")

    def _scores(self, record: Record, basket: Basket) -> tuple[float, float] | None:
        """NDCG@10 of the default strategy and of `frequency`, if this is a returning user's newest basket.

        Of a user with pages, `frequency` sees only the rows that the write has read, the strongest among them.
        """
        recommender, profile = self._model.recommender, record.profile
        if not (self._rate and recommender and profile) or basket.timestamp_us <= record.last_us:
            return None
        if (now := time.monotonic()) < self._next_at:
            return None
        self._next_at = max(self._next_at, now - 1) + 1 / self._rate
        if not recommender.is_current(profile.head):
            if (statistics := unpack(*profile)) is None:
                return None
            (profile,) = recommender.profiles([statistics])
        queries = (Query(basket.timestamp_us, strategy=name, exclude=record.muted) for name in (None, "frequency"))
        try:
            default, frequency = recommender.recommend([Request(None, query, *profile) for query in queries])
        except ShopBehindError:
            return None
        return ndcg(default, basket.items), ndcg(frequency, basket.items)
