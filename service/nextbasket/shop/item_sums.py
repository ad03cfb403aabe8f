"""Sums by item over the recent days' tables, kept up to date as changes arrive."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Doubles, Indices, Integers
from nextbasket.shop.counts import unpacked
from nextbasket.shop.days import TradingDays, faded
from nextbasket.shop.item_table import ItemTable, grown
from nextbasket.shop.relations import Relations

_PARTS_KEPT_APART = 1_000


class DaySum(NamedTuple):
    """One column: which day tables it sums, which of their two packed values, and over which days."""

    tables: tuple[str, ...]
    half_life_days: float | None  # over the closed days; None sums today alone
    of_amount: bool = False  # rather than of the weight


class ItemSums:
    """Its columns are the `totals`, the `day_sums`, and "one", which is always 1. An unsold item costs 4 bytes."""

    def __init__(
        self,
        items: ItemTable,
        relations: Relations,
        days: TradingDays,
        totals: tuple[str, ...],
        day_sums: Mapping[str, DaySum],
    ) -> None:
        self._items, self._days, self._day_sums = items, days, list(day_sums.values())
        self._relations = relations
        self.columns = {name: number for number, name in enumerate((*totals, *day_sums, "one"))}
        self._day_columns = slice(len(totals), -1)
        self._slots = np.zeros(1, np.int32)  # by item row, its place in `_sums`; place 0 is for items without one
        self._sums = np.zeros((1, len(self.columns)))
        self._sums[:, -1] = 1
        self._used = 1
        self._tables: dict[tuple[str, int], list[Integers]] = {}  # each part is (3, n): slots, weights, amounts

    def of(self, rows: Indices) -> Doubles:
        """Shape (rows, columns). An item has the sums of those that it has replaced, too."""
        if not (successors := self._relations.successors):
            return self._own(rows)
        sums = successors.summed(self._own, rows)
        sums[:, self.columns["one"]] = 1
        return sums

    def _own(self, rows: Indices) -> Doubles:
        return self._sums.take(self._slots.take(rows, mode="clip"), axis=0)

    def add_total(self, column: str, amounts: Mapping[str, int]) -> None:
        slots = self._slots_of(amounts)
        self._sums[slots, self.columns[column]] += np.fromiter(amounts.values(), np.int64, len(amounts))

    def add_day(self, kind: str, day: int, amounts: Mapping[str, int]) -> None:
        if day in self._days.whole:
            values = np.fromiter(amounts.values(), np.int64, len(amounts))
            part = np.array([self._slots_of(amounts), *unpacked(values)])
            parts = self._tables.setdefault((kind, day), [])
            parts.append(part)
            if len(parts) > _PARTS_KEPT_APART:
                _joined(parts)
            self._count(kind, day, part)

    def sum_again(self) -> None:
        """For when the calendar has moved."""
        self._tables = {(kind, day): parts for (kind, day), parts in self._tables.items() if day in self._days.whole}
        parts = [(_joined(parts), self._factors(kind, day)) for (kind, day), parts in self._tables.items()]
        sums = self._sums[: self._used, self._day_columns]
        sums[:] = 0
        if parts:
            slots = np.concatenate([part[0] for part, _ in parts])
            terms = np.concatenate([factors.T @ part[1:] for part, factors in parts], axis=1)
            for column, values in enumerate(terms):
                sums[:, column] = np.bincount(slots, values, self._used)

    def _count(self, kind: str, day: int, part: Integers) -> None:
        self._sums[part[0], self._day_columns] += part[1:].T @ self._factors(kind, day)

    def _factors(self, kind: str, day: int) -> Doubles:
        """Shape (2, day sums): what this table's weights and amounts add to each."""
        factors, ago = np.zeros((2, len(self._day_sums))), self._days.closed.get(day)
        for column, (tables, half_life, of_amount) in enumerate(self._day_sums):
            if kind in tables and (half_life is None) == (ago is None):
                factors[int(of_amount), column] = 1 if half_life is None else faded(half_life, ago)
        return factors

    def _slots_of(self, amounts: Mapping[str, int]) -> Indices:
        rows = self._items.register(amounts)
        self._slots = grown(self._slots, len(self._items) + 1)  # the last entry serves rows that come later
        slots = self._slots.take(rows)
        if not slots.all():
            new = rows[slots == 0]
            self._slots[new] = np.arange(self._used, self._used + len(new))
            self._sums = grown(self._sums, self._used + len(new))
            self._sums[self._used : self._used + len(new), -1] = 1
            self._used += len(new)
            slots = self._slots.take(rows)
        return slots.astype(np.intp)


def _joined(parts: list[Integers]) -> Integers:
    if len(parts) > 1:
        slots, *values = np.concatenate(parts, axis=1)
        distinct, inverse = np.unique(slots, return_inverse=True)
        parts[:] = [np.array([distinct, *(np.bincount(inverse, each) for each in values)], np.int64)]
    return parts[0]
