"""What the timing model learns from: the shop as it stood at earlier cut dates, and how long each wait then lasted.

A wait that is still going on when the orders end is censored: it says nothing of any horizon beyond `observed_days`.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nextbasket.arrays import Floats, Indices, Integers
from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US
from nextbasket.customers.profile import HABITS, divide, joined
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.signals import OWN_SIGNALS, customer_signals, item_signals
from nextbasket_training.replay import Replay
from nextbasket_training.timeline import Event, position_of
from nextbasket_training.timing.outcomes import Outcomes, pairs

CUTS, LONGEST_LOOK_BACK_DAYS, COUNTED_DAYS = 16, 730, 60
CUSTOMERS_A_CUT, ROWS_A_CUT, ITEMS_A_CUT = 8_000, 200_000, 40_000  # the most; more are sampled


class CustomerExamples(NamedTuple):
    signals: Floats  # (examples, CUSTOMER_SIGNALS)
    observed_days: Floats  # from the cut to the last order of the shop
    wait_days: Floats  # until the customer's next order
    baskets: Floats  # within `COUNTED_DAYS`, or `observed_days` if those are fewer


class ItemExamples(NamedTuple):
    """Only of customers who did order again."""

    signals: Floats  # (examples, REPEAT_SIGNALS)
    observed_days: Floats
    order_wait_days: Floats
    wait_days: Floats  # until the customer next bought the item


_Examples = TypeVar("_Examples", CustomerExamples, ItemExamples)


def cut_dates(time_s: Integers, rng: np.random.Generator) -> list[int]:
    """Rising, closer together toward the end, and at any hour of the week. The first orders are left to warm up."""
    end_s = time_s[-1]
    look_back_s = min(end_s - time_s[len(time_s) // 12], LONGEST_LOOK_BACK_DAYS * DAY_SECONDS)
    ages = ((np.arange(CUTS) + rng.uniform(0.2, 1, CUTS)) / CUTS) ** 1.3
    return sorted({max(int(end_s - age * look_back_s), int(time_s[0]) + 1) for age in ages})


class ExampleMaker:
    def __init__(self, outcomes: Outcomes, typical_days: float, quantities: TypicalQuantities, seed: int) -> None:
        self._outcomes, self._typical_days, self._quantities = outcomes, typical_days, quantities
        self._rng = np.random.default_rng(seed)

    def examples(self, events: Sequence[Event]) -> tuple[CustomerExamples, ItemExamples]:
        replay, revealed, parts = Replay(), 0, []
        for at_s in cut_dates(self._outcomes.time_s, self._rng):
            position = position_of(events, at_s * SECOND_US)
            replay.reveal(events[revealed:position])
            parts.append(self._at(at_s, replay))
            revealed = position
        return _stacked([customers for customers, _ in parts]), _stacked([items for _, items in parts])

    def _at(self, at_s: int, replay: Replay) -> tuple[CustomerExamples, ItemExamples]:
        outcomes, shop = self._outcomes, replay.shop
        numbers, heads, habits, rows_left = [], [], [], ROWS_A_CUT
        for number in self._rng.permutation(len(replay.statistics))[:CUSTOMERS_A_CUT].tolist():
            statistics = replay.statistics[outcomes.user_ids[number]]
            numbers.append(number)
            habits.append(tuple(statistics.habits))
            heads.append(divide(statistics)[0])
            if (rows_left := rows_left - len(heads[-1])) < 0:
                break
        customers, rows, habit_records = np.array(numbers, np.uint64), joined(heads), np.array(habits, HABITS)
        owner, now_s = np.arange(len(heads)).repeat(list(map(len, heads))), np.full(len(heads), float(at_s))
        figures = shop.market.figures(shop.items.find(rows["key"]))
        items = item_signals(rows, figures, self._quantities, now_s[owner], habit_records["baskets"][owner])
        signals = customer_signals(habit_records, now_s, self._typical_days, items, owner)

        observed_s = max(int(outcomes.time_s[-1]) - at_s, 0)
        observed_days = np.full(len(heads), observed_s / DAY_SECONDS, np.float32)
        wait_days = outcomes.orders.wait_days(customers, at_s)
        baskets = outcomes.orders.count(customers, at_s, at_s + min(observed_s, COUNTED_DAYS * DAY_SECONDS))
        kept: Indices = self._rng.permutation(np.flatnonzero(np.isfinite(wait_days[owner])))[:ITEMS_A_CUT]
        buyer = owner[kept]
        return CustomerExamples(signals.T, observed_days, wait_days, baskets.astype(np.float32)), ItemExamples(
            np.hstack([items.T[kept], signals.T[buyer, : len(OWN_SIGNALS)]]),
            observed_days[buyer],
            wait_days[buyer],
            outcomes.purchases.wait_days(pairs(customers[buyer], rows["key"][kept]), at_s),
        )


def _stacked(parts: Sequence[_Examples]) -> _Examples:
    return type(parts[0])(*(np.ascontiguousarray(np.concatenate(columns)) for columns in zip(*parts, strict=True)))
