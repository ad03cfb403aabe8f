"""The shop's calendar.

Recency is counted in trading days, those with a basket, and today counts as far as its baskets have come. So a closure
erases no trend, and the first basket after it is only one basket.
"""

from collections.abc import Mapping
from functools import cache
from itertools import accumulate

from nextbasket.shop.counts import DAYS, FULL_WEIGHT, NEWCOMER_DAYS, Counts, recent_days

_STRAY_SHARE = 0.01  # of the baskets may have wrong dates without making the shop look older


@cache
def faded(half_life_days: float, days_ago: int) -> float:
    """A day's weight after decay. It is rounded to a multiple of 2^-20, so weighted sums are exact in any order."""
    return round(2 ** (20 - days_ago / half_life_days)) / 2**20


class TradingDays:
    """The latest trading day is called today, and the recent ones before it are the closed days."""

    def __init__(self, snapshot: Counts) -> None:
        self.today: int | None = None
        self.closed: dict[int, int] = {}  # each day, with how many closed days follow it
        self.opened = 0  # the day on which the shop's history begins in earnest
        # The days whose tables this worker has had from their start.
        self.whole = set(recent_days(map(int, snapshot.get(DAYS, ()))))
        self._weights: dict[str, dict[int, int]] = {DAYS: {}, NEWCOMER_DAYS: {}}
        self._closed_weights: dict[tuple[str, float], float] = {}
        self._add(snapshot)

    def apply(self, change: Counts) -> bool:
        """Returns whether a day gained its first basket or lost its last."""
        self.whole.update(day for day in map(int, change.get(DAYS, ())) if day not in self._weights[DAYS])
        return self._add(change)

    @property
    def recent(self) -> list[int]:
        """Latest first."""
        return [] if self.today is None else [self.today, *self.closed]

    def baskets_today(self, table: str = DAYS) -> float:
        return 0 if self.today is None else self._weights[table].get(self.today, 0) / FULL_WEIGHT

    def baskets_closed(self, half_life_days: float, table: str = DAYS) -> float:
        if (key := (table, half_life_days)) not in self._closed_weights:
            weights = self._weights[table]
            self._closed_weights[key] = sum(
                weights.get(day, 0) * faded(half_life_days, ago) for day, ago in self.closed.items()
            )
        return self._closed_weights[key] / FULL_WEIGHT

    def fade(self, half_life_days: float) -> float:
        """The closed days' weight. It decays by one day as today's baskets reach the number of yesterday's."""
        yesterday = next((self._weights[DAYS][day] / FULL_WEIGHT for day in self.closed), 0)
        return float(2 ** (-min(1, self.baskets_today() / max(yesterday, 1)) / half_life_days))

    def _add(self, change: Counts) -> bool:
        days_before = self._weights[DAYS].keys() & map(int, change.get(DAYS, ()))
        for table, weights in self._weights.items():
            _add_weights(weights, change.get(table, {}))
        changed = set(map(int, change.get(DAYS, ())))
        moved = days_before != changed & self._weights[DAYS].keys()
        if moved or changed - {self.today}:
            self._closed_weights.clear()
            self._order_days()
        return moved

    def _order_days(self) -> None:
        weights = self._weights[DAYS]
        recent = recent_days(weights)
        self.today, self.closed = next(iter(recent), None), {day: ago for ago, day in enumerate(recent[1:])}
        self.whole.intersection_update(self.recent)
        days = sorted(weights)[:-1]  # without today, which changes with every basket
        sums = list(accumulate(weights[day] for day in days))
        earnest = (day for day, so_far in zip(days, sums, strict=True) if so_far > _STRAY_SHARE * sums[-1])
        self.opened = next(earnest, self.today or 0)


def _add_weights(weights: dict[int, int], change: Mapping[str, int]) -> None:
    for day, amount in change.items():
        if summed := weights.pop(int(day), 0) + amount:
            weights[int(day)] = summed
