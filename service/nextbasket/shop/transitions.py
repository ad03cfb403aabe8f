"""What follows what: of the customers whose last basket held an item, how many have each item in their next one.

It is what a shop of one-time buyers has in place of habits, such as the full size after the sample. Only small baskets
early in a history are counted, so that a supermarket does not pay for pairs that would tell it nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Indices
from nextbasket.customers.statistics import Statistics
from nextbasket.shop.counts import FULL_WEIGHT
from nextbasket.shop.days import TradingDays, faded
from nextbasket.shop.item_table import ItemTable

MOST_EARLIER_BASKETS, MOST_ITEMS = 8, 5
HALF_LIFE_DAYS = 30.0
_KEY_DIGITS = 16
_BEST = 8
_MOST_FOLLOWERS = 20  # of a larger basket, none is counted


class Followers(NamedTuple):
    """What customers bought in the basket after one that held a given item. Older baskets count for less."""

    baskets: float  # that followed it
    best: Indices  # the rows of the items that they held most often
    rows: Indices  # of all that they held, in order
    counts: Floats

    def holding(self, rows: Indices) -> Floats:
        """How many held each of these items."""
        places = self.rows.searchsorted(rows)
        counts: Floats = self.counts.take(places, mode="clip") * (self.rows.take(places, mode="clip") == rows)
        return counts


_NO_FOLLOWERS = Followers(0, np.zeros(0, np.intp), np.array([-1]), np.zeros(1, np.float32))


def is_followed(baskets: float, last_size: float) -> bool:
    """Whether what follows the last of a customer's baskets is counted."""
    return 0 < baskets <= MOST_EARLIER_BASKETS and last_size <= MOST_ITEMS


def sources_of(statistics: Statistics) -> list[int]:
    """The keys of the last basket's items, if what follows them is counted."""
    habits, rows = statistics.habits, statistics.rows
    if not is_followed(habits.baskets, habits.last_size):
        return []
    keys: list[int] = rows["key"][rows["last_basket"] == habits.baskets].tolist()
    return keys


def fields_of(sources: Iterable[int], item_ids: Collection[str]) -> list[str]:
    """A source's key in hexadecimal, and then the item that followed. The key alone counts the baskets."""
    if len(item_ids) > _MOST_FOLLOWERS:
        return []
    return [f"{key:0{_KEY_DIGITS}x}{item_id}" for key in sources for item_id in ("", *item_ids)]


class Transitions:
    def __init__(self, items: ItemTable, days: TradingDays) -> None:
        self._items, self._days = items, days
        # By day and field. They are sorted by source when followers are next asked for, which some models never do.
        self._unsorted: dict[int, dict[str, int]] = {}
        # By source key, day and following item.
        self._weights: defaultdict[int, dict[int, dict[str, int]]] = defaultdict(dict)
        self._followers: dict[int, Followers] = {}

    def add_day(self, day: int, amounts: Mapping[str, int]) -> None:
        if table := self._unsorted.get(day):
            table.update({field: table.get(field, 0) + amount for field, amount in amounts.items()})
        elif day in self._days.whole:
            self._unsorted[day] = dict(amounts)

    def sum_again(self) -> None:
        """For when the calendar has moved."""
        self._followers.clear()
        self._unsorted = {day: table for day, table in self._unsorted.items() if day in self._days.whole}
        for key, by_day in list(self._weights.items()):
            for day in by_day.keys() - self._days.whole:
                del by_day[day]
            if not by_day:
                del self._weights[key]

    def followers(self, key: int) -> Followers:
        for day in list(self._unsorted):
            self._sort(day, self._unsorted.pop(day))
        if key not in self._weights:
            return _NO_FOLLOWERS
        if key not in self._followers:
            sums: defaultdict[str, float] = defaultdict(float)
            for day, weights in self._weights[key].items():
                worth = faded(HALF_LIFE_DAYS, self._days.closed.get(day, 0)) / FULL_WEIGHT
                for item_id, weight in weights.items():
                    sums[item_id] += worth * weight
            baskets, item_ids = sums.pop("", 0), sorted(sums, key=lambda item_id: (-sums[item_id], item_id))
            rows, counts = self._items.register(item_ids), np.array([sums[each] for each in item_ids], np.float32)
            order = rows.argsort()
            found = Followers(baskets, rows[:_BEST], rows[order], counts[order])
            self._followers[key] = found if item_ids else _NO_FOLLOWERS
        return self._followers[key]

    def _sort(self, day: int, amounts: Mapping[str, int]) -> None:
        for field, amount in amounts.items():
            key, item_id = int(field[:_KEY_DIGITS], 16), field[_KEY_DIGITS:]
            weights = self._weights[key].setdefault(day, {})
            if summed := weights.pop(item_id, 0) + amount:
                weights[item_id] = summed
            self._followers.pop(key, None)
