"""Every order and purchase of a timeline, indexed to tell how long a wait lasted."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from nextbasket.arrays import Floats, Indices, Integers, Keys
from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US
from nextbasket.customers.statistics import item_keys
from nextbasket_training.timeline import Event

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # spreads a customer's number over the bits of an item's key


class Occurrences:
    """The times at which each of many things happened. Ask only about things that did."""

    def __init__(self, things: Keys, time_s: Integers) -> None:
        self._things, numbers = np.unique(things, return_inverse=True)
        self._sorted = np.sort(np.append(numbers << 32 | time_s, len(self._things) << 32))

    def wait_days(self, things: Keys, at_s: int) -> Floats:
        """Infinite where the timeline ends first."""
        now = self._things.searchsorted(things) << 32 | at_s
        following = self._sorted[self._sorted.searchsorted(now)]
        return np.where(following >> 32 == now >> 32, (following - now) / DAY_SECONDS, np.inf).astype(np.float32)

    def count(self, things: Keys, start_s: int, end_s: int) -> Indices:
        numbers = self._things.searchsorted(things) << 32
        return self._sorted.searchsorted(numbers | end_s) - self._sorted.searchsorted(numbers | start_s)


class Outcomes:
    """Customers are numbered in the order of their first baskets."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.user_ids = list(dict.fromkeys(event.user_id for event in events))
        numbers = {user_id: number for number, user_id in enumerate(self.user_ids)}
        customers = np.array([numbers[event.user_id] for event in events], np.uint64)
        self.time_s = np.array([event.basket.timestamp_us // SECOND_US for event in events])
        sizes = [len(event.basket.items) for event in events]
        self.line_keys = item_keys(chain.from_iterable(event.basket.items for event in events))
        self.orders = Occurrences(customers, self.time_s)
        self.purchases = Occurrences(pairs(customers.repeat(sizes), self.line_keys), self.time_s.repeat(sizes))


def pairs(customers: Keys, keys: Keys) -> Keys:
    """One number for a customer and an item, by which `Outcomes.purchases` knows them."""
    return keys + customers * _MIXER
