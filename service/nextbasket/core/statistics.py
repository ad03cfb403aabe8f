"""A user's repurchase statistics: a fold over their baskets, in order, that knows no model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextbasket.core.baskets import DAY_SECONDS, SECOND_US, Basket

Array = NDArray[Any]

# The fading sums of a row, with their half-lives in baskets and in days. A purchase adds 1 to each, except where said.
FADING = {
    "baskets_1": (1.0, math.inf),
    "baskets_3": (3.0, math.inf),
    "baskets_12": (12.0, math.inf),
    "baskets_50": (50.0, math.inf),
    "days_7": (math.inf, 7.0),
    "days_30": (math.inf, 30.0),
    "days_120": (math.inf, 120.0),
    "focus": (25.0, math.inf),  # adds the basket's `focus`
    **dict.fromkeys(("hour_cos", "hour_sin", "weekday_cos", "weekday_sin"), (50.0, math.inf)),  # add its `clock`
}
FADE_RATES = (-1 / np.array(list(FADING.values()))).astype(np.float32)  # (sums, 2): log2 per basket, per day
RECENT, LASTING, THIS_WEEK, FOCUS = map(list(FADING).index, ("baskets_12", "baskets_50", "days_7", "focus"))
CLOCK = slice(FOCUS + 1, None)
FIXED_POINT = 64
PATTERN_BASKETS = 32

ROW = np.dtype(
    [
        ("key", "<u8"),
        ("count", "<u4"),
        ("first_s", "<u4"),
        ("last_s", "<u4"),
        ("first_basket", "<u4"),  # the user's baskets are numbered from 1
        ("last_basket", "<u4"),
        ("last_line", "<u4"),  # the user's lines up to and with that basket
        ("pattern", "<u4"),  # bit n: the item was in the basket n before `last_basket`
        ("quantity", "<f4"),  # running mean
        ("gap_days", "<f4"),  # between the last two purchases
        ("sums", "<i2", (len(FADING),)),  # fixed point, as they stood at the last purchase
    ]
)


class Habits(NamedTuple):
    """The user's baskets as a whole. `recent_*` are sums that fade by `HABIT_DECAY` a basket."""

    baskets: float = 0
    items: float = 0
    lines: float = 0
    first_s: float = 0
    last_us: float = 0  # exact: a double holds microseconds until the year 2255
    last_size: float = 0
    last_repeats: float = 0
    last_gap_days: float = 0
    recent_baskets: float = 0
    recent_lines: float = 0
    recent_repeats: float = 0
    recent_days: float = 0


HABIT_DECAY = 0.85


@dataclass(frozen=True, slots=True)
class Statistics:
    habits: Habits
    rows: Array  # of ROW, one per item bought, sorted by key

    def precedes(self, timestamp_us: int) -> bool:
        """Whether `advance` may take a basket of this time. Otherwise the history must be folded again."""
        return not self.habits.baskets or self.habits.last_us < timestamp_us

    def rows_of(self, keys: Array) -> Array:
        """The rows of these items; all zero for an item that the user never bought."""
        found = np.zeros(len(keys), ROW)
        if len(self.rows):
            nearest = self.rows.take(self.rows["key"].searchsorted(keys), mode="clip")
            np.putmask(found, nearest["key"] == keys, nearest)
        return found


NO_STATISTICS = Statistics(Habits(), np.zeros(0, ROW))


@lru_cache(maxsize=1 << 18)
def _digest(item_id: str) -> bytes:
    return blake2b(item_id.encode(), digest_size=8).digest()


def item_keys(item_ids: Iterable[str]) -> Array:
    """64-bit hashes, so that rows have one width and depend on no shared dictionary."""
    return np.frombuffer(b"".join(map(_digest, item_ids)), "<u8")


def advance(statistics: Statistics, baskets: Sequence[Basket]) -> Statistics:
    """Adds later baskets, given in order. How a history is divided among calls changes no bit of the result."""
    keys = item_keys(chain.from_iterable(basket.items for basket in baskets))
    rows = _with_rows_for(statistics.rows, keys)
    positions = rows["key"].searchsorted(keys)
    habits, start = statistics.habits, 0
    for basket in baskets:
        bought = positions[start : start + len(basket.items)]
        start += len(bought)
        touched = rows.take(bought)
        habits = _advance_habits(habits, basket, repeats=int(np.count_nonzero(touched["count"])))
        _advance_rows(touched, basket, habits)
        rows.put(bought, touched)
    return Statistics(habits, rows)


def focus(basket_size: int) -> float:
    """What a purchase says about its item: more in a small basket than in a large one."""
    return 1 / math.sqrt(basket_size)


def clock(time_s: float) -> tuple[float, float, float, float]:
    """The time of day and of the week, each as a point on a circle."""
    days = 2 * math.pi * time_s / DAY_SECONDS
    return math.cos(days), math.sin(days), math.cos(days / 7), math.sin(days / 7)


def faded_sums(rows: Array, baskets_since: Array, days_since: Array) -> Array:
    """The fading sums, shape (sums, rows), this long after each row's last purchase."""
    sums: Array = FADE_RATES[:, :1] * baskets_since
    sums += FADE_RATES[:, 1:] * days_since - math.log2(FIXED_POINT)
    np.exp2(np.maximum(sums, -60, out=sums), out=sums)  # further down, floats turn subnormal and slow
    sums *= rows["sums"].T
    return sums


def _with_rows_for(rows: Array, keys: Array) -> Array:
    merged = np.concatenate([rows["key"], keys])
    merged.sort()
    first = np.ones(len(merged), bool)
    first[1:] = merged[1:] != merged[:-1]
    merged = merged[first]
    grown = np.zeros(len(merged), ROW)
    grown["key"] = merged
    grown.put(merged.searchsorted(rows["key"]), rows)
    return grown


def _advance_rows(rows: Array, basket: Basket, habits: Habits) -> None:
    now_s, number = basket.timestamp_us // SECOND_US, int(habits.baskets)
    new = rows["count"] == 0
    for field, value in (("first_s", now_s), ("last_s", now_s), ("first_basket", number)):
        rows[field][new] = value
    gap_baskets = number - rows["last_basket"]
    gap_days = rows["gap_days"] = (now_s - rows["last_s"]).astype(np.float32) / DAY_SECONDS
    sums = faded_sums(rows, gap_baskets.astype(np.float32), gap_days).T
    sums += np.array([1] * FOCUS + [focus(len(rows)), *clock(now_s)], np.float32)
    rows["sums"] = np.minimum(np.rint(sums * FIXED_POINT), 0x7FFF)
    rows["pattern"] = rows["pattern"] << gap_baskets | 1
    rows["count"] += 1
    quantities = np.fromiter(basket.items.values(), np.float32, len(rows))
    rows["quantity"] += (quantities - rows["quantity"]) / rows["count"]
    rows["last_s"] = now_s
    rows["last_basket"] = number
    rows["last_line"] = habits.lines


def _advance_habits(habits: Habits, basket: Basket, repeats: int) -> Habits:
    size = len(basket.items)
    gap_days = (basket.timestamp_us - habits.last_us) / SECOND_US / DAY_SECONDS if habits.baskets else 0
    return Habits(
        baskets=habits.baskets + 1,
        items=habits.items + size - repeats,
        lines=habits.lines + size,
        first_s=habits.first_s if habits.baskets else basket.timestamp_us // SECOND_US,
        last_us=basket.timestamp_us,
        last_size=size,
        last_repeats=repeats,
        last_gap_days=gap_days,
        recent_baskets=habits.recent_baskets * HABIT_DECAY + 1,
        recent_lines=habits.recent_lines * HABIT_DECAY + size,
        recent_repeats=habits.recent_repeats * HABIT_DECAY + repeats,
        recent_days=habits.recent_days * HABIT_DECAY + gap_days,
    )
