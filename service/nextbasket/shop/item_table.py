"""Gives each item that a worker has heard of a row, for arrays to be indexed by."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import filterfalse
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Doubles, Indices, Keys
from nextbasket.customers.statistics import item_keys
from nextbasket.errors import ShopBehindError

_TIE = 2.0**-102  # times a 64-bit key, far below what one sale adds to an item's popularity
_SLOTS_AN_ITEM, _MOST_SLOTS = 8, 2**22  # a fuller table only sends more keys to the dictionary
_Scalar = TypeVar("_Scalar", bound=np.generic)


def grown(array: NDArray[_Scalar], length: int) -> NDArray[_Scalar]:
    """The array with room for `length` entries, doubled so that growth costs constant time an entry."""
    if len(array) >= length:
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """The numbers of each range, one range after another."""
    numbers: Indices = np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)
    return numbers


class ItemTable:
    """Rows differ between workers, so nothing stored or answered may depend on them."""

    def __init__(self) -> None:
        self.item_ids: list[str] = []
        self.keys: Keys = np.zeros(0, np.uint64)
        self.tie_break: Doubles = np.zeros(0)  # different for every item
        self.version = 0  # moves when the tie-breaks change
        self._rows: dict[str, int] = {}
        # Keys are hashes, so their low bits make a hash table that numpy can probe for a whole batch at once.
        self._slots = np.full(1, -1, np.int32)
        self._collided: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.item_ids)

    def register(self, item_ids: Collection[str]) -> Indices:
        """The rows of these distinct items, adding the ones not yet known."""
        with suppress(KeyError):
            return np.fromiter(map(self._rows.__getitem__, item_ids), np.intp, len(item_ids))
        start, new = len(self), list(filterfalse(self._rows.__contains__, item_ids))
        self._add(new)
        return np.arange(start, len(self)) if len(new) == len(item_ids) else self.register(item_ids)

    def row(self, item_id: str) -> int | None:
        return self._rows.get(item_id)

    def known(self, item_ids: Iterable[str]) -> Indices:
        """The rows of those items that have one."""
        return np.array([self._rows[item_id] for item_id in item_ids if item_id in self._rows], np.intp)

    def find(self, keys: Keys) -> Indices:
        """The rows of these keys. Raises ShopBehindError for a key without one."""
        if len(keys) and not self.item_ids:
            raise ShopBehindError
        rows: Indices = self._slots.take(keys.view(np.int64) & (len(self._slots) - 1)).astype(np.intp)
        missed = (self.keys.take(rows) != keys).nonzero()[0]
        if len(missed):
            rows[missed] = found = [self._collided.get(key, -1) for key in keys[missed].tolist()]
            if -1 in found:
                raise ShopBehindError
        return rows

    def prefer(self, item_ids: Collection[str]) -> None:
        """Orders items that have sold equally: these first, in this order."""
        rows = self.register(item_ids)
        self.tie_break[:] = self.keys * _TIE
        self.tie_break[rows] = (1 + np.arange(len(rows), 0, -1) / len(rows)) * 2.0**64 * _TIE
        self.version += 1

    def _add(self, item_ids: list[str]) -> None:
        start, stop = len(self), len(self) + len(item_ids)
        self._rows.update(zip(item_ids, range(start, stop), strict=True))
        self.item_ids += item_ids
        self.keys, self.tie_break = grown(self.keys, stop), grown(self.tie_break, stop)
        self.keys[start:stop] = item_keys(item_ids, remember=False)
        self.tie_break[start:stop] = self.keys[start:stop] * _TIE
        if _SLOTS_AN_ITEM * stop > len(self._slots) < _MOST_SLOTS:
            size = min(2 * _SLOTS_AN_ITEM << stop.bit_length(), _MOST_SLOTS)
            self._slots, self._collided, start = np.full(size, -1, np.int32), {}, 0
        rows = np.arange(start, stop)
        slots = self.keys[rows].view(np.int64) & (len(self._slots) - 1)
        free = self._slots[slots] < 0
        self._slots[slots[free]] = rows[free]
        lost = rows[self._slots[slots] != rows]
        self._collided.update(zip(self.keys[lost].tolist(), lost.tolist(), strict=True))
