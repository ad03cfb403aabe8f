"""What items usually cost, and what they cost in everyone's baskets now."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Doubles, Floats, Indices, Integers
from nextbasket.shop.counts import FULL_WEIGHT, PRICE_UNITS, PRICES, unpacked
from nextbasket.shop.days import TradingDays
from nextbasket.shop.item_sums import DaySum, ItemSums
from nextbasket.shop.item_table import ItemTable
from nextbasket.shop.relations import Relations

HALF_LIVES = (0.25, 1.0, 4.0)  # in days
_PERIODS = (None, *HALF_LIVES, math.inf)  # today, the closed days as they fade, and all of the closed days
_PRIOR_LINES = 0.5  # at the usual price, which a recent one shrinks toward


class PriceFigures(NamedTuple):
    """Zero for an item that has had no price on any recent day."""

    lines: Floats  # with a price, on the recent days
    log_usual: Floats  # the mean logarithm of their prices
    changes: Floats  # (HALF_LIVES, rows): the log of the recent price over the usual one


class Prices:
    def __init__(self, items: ItemTable, relations: Relations, days: TradingDays) -> None:
        self._days = days
        sums = [DaySum((PRICES,), period, of_amount) for of_amount in (False, True) for period in _PERIODS]
        self._sums = ItemSums(items, relations, days, (), {str(each): each for each in sums})
        self._day_totals: dict[int, Integers] = {}  # over all items: the weight, and the weighted logarithms
        self._totals = np.zeros(2, np.int64)

    def add_day(self, day: int, amounts: Mapping[str, int]) -> None:
        if day in self._days.whole:
            self._sums.add_day(PRICES, day, amounts)
            added = np.sum(unpacked(np.fromiter(amounts.values(), np.int64)), axis=1)
            self._day_totals[day], self._totals = self._day_totals.get(day, 0) + added, self._totals + added

    def sum_again(self) -> None:
        """For when the calendar has moved."""
        self._sums.sum_again()
        for day in self._day_totals.keys() - self._days.whole:
            self._totals -= self._day_totals.pop(day)

    def log_typical(self) -> float | None:
        """The mean logarithm of all recent prices; None where there were none."""
        weight, logs = self._totals.tolist()
        return logs / PRICE_UNITS / weight if weight else None

    def figures(self, rows: Indices) -> PriceFigures:
        with_today, sums = _with_today(tuple(map(self._days.fade, HALF_LIVES))), self._sums.of(rows).T
        lines, logs = with_today @ sums[: len(_PERIODS)], with_today @ sums[len(_PERIODS) : -1] / PRICE_UNITS
        usual = logs[-1] / np.maximum(lines[-1], 1e-9)
        changes = (logs[:-1] - lines[:-1] * usual) / (lines[:-1] + _PRIOR_LINES)
        return PriceFigures(lines[-1].astype(np.float32), usual.astype(np.float32), changes.astype(np.float32))


@lru_cache(maxsize=1)
def _with_today(fades: tuple[float, ...]) -> Doubles:
    """The matrix that adds today's sum to that of each other period, as it has faded."""
    matrix: Doubles = np.column_stack([np.ones(len(_PERIODS) - 1), np.diag([*fades, 1])]) / FULL_WEIGHT
    return matrix
