"""A user's repurchase statistics. They know no model; `fold.py` makes them from baskets."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Keys, Records
from nextbasket.customers.baskets import DAY_SECONDS

# The fading sums of a row, with their half-lives in baskets and in days. A purchase adds 1 to each, except as noted.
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
RECENT, LASTING, FOCUS = map(list(FADING).index, ("baskets_12", "baskets_50", "focus"))
CLOCK = slice(FOCUS + 1, None)
FIXED_POINT = 64
PATTERN_BASKETS = 32

# A visit is a basket together with those that follow on the same UTC day, or within this time of it.
VISIT_SECONDS = DAY_SECONDS // 2
# After a longer silence, visits and their gaps are counted afresh. So a basket dated 1970 spoils no interval.
LONGEST_GAP_DAYS = 730

ROW = np.dtype(
    [
        ("key", "<u8"),
        ("count", "<u4"),
        ("first_s", "<u4"),  # of the first purchase that `visits` counts
        ("last_s", "<u4"),
        ("first_basket", "<u4"),  # the user's baskets are numbered from 1
        ("last_basket", "<u4"),
        ("last_line", "<u4"),  # the user's lines up to and with that basket
        ("pattern", "<u4"),  # bit n: the item was in the basket n before `last_basket`
        ("quantity", "<f4"),  # running mean
        ("gap_days", "<f4"),  # between the last two purchases
        ("sums", "<i2", (len(FADING),)),  # fixed point, as they stood at the last purchase
        ("visits", "<u2"),  # on which the item was bought
        ("visit_gaps", "<f2", (3,)),  # days between the last four of them, latest first; zero where there is none
        ("last_quantity", "<f2"),  # summed over the last of them
        ("earlier_quantity", "<f2"),  # running mean over the others
    ]
)


class Habits(NamedTuple):
    """The user's baskets as a whole. `recent_*` are sums that fade by `HABIT_DECAY` a basket."""

    baskets: float = 0
    items: float = 0
    lines: float = 0
    last_us: float = 0  # exact: a double holds microseconds until the year 2255
    last_size: float = 0
    last_repeats: float = 0
    last_gap_days: float = 0
    recent_baskets: float = 0
    recent_lines: float = 0
    recent_repeats: float = 0
    recent_days: float = 0
    visits: float = 0
    first_visit_s: float = 0
    last_visit_s: float = 0  # when it began
    visit_gap_1: float = 0  # days between the last two visits
    visit_gap_2: float = 0  # the gap before that
    visit_gap_3: float = 0
    visits_7: float = 0  # as of the last visit, each counting half after this many days
    visits_30: float = 0
    visits_120: float = 0
    location_1: float = 0  # see `locations.py`
    location_2: float = 0
    location_3: float = 0


HABIT_DECAY = 0.85


@dataclass(frozen=True, slots=True)
class Statistics:
    habits: Habits
    rows: Records  # of ROW, one per item bought, sorted by key

    def precedes(self, timestamp_us: int) -> bool:
        """Whether `advance` may take a basket of this time. Otherwise the history must be folded again."""
        return not self.habits.baskets or self.habits.last_us < timestamp_us

    def rows_of(self, keys: Keys) -> Records:
        """The rows of these items; all zero for an item that the user never bought."""
        found = np.zeros(len(keys), ROW)
        if len(self.rows):
            nearest = self.rows.take(self.rows["key"].searchsorted(keys), mode="clip")
            np.putmask(found, nearest["key"] == keys, nearest)
        return found


NO_STATISTICS = Statistics(Habits(), np.zeros(0, ROW))


def _digest(item_id: str) -> bytes:
    return blake2b(item_id.encode(), digest_size=8).digest()


_remembered_digest = lru_cache(maxsize=1 << 18)(_digest)


def item_keys(item_ids: Iterable[str], remember: bool = True) -> Keys:
    """64-bit hashes, so that rows have one width and depend on no shared dictionary.

    `remember` keeps them for next time, which suits the items of baskets but not a whole catalogue.
    """
    return np.frombuffer(b"".join(map(_remembered_digest if remember else _digest, item_ids)), "<u8")


def focus(basket_size: int) -> float:
    """What a purchase says about its item: more in a small basket than in a large one."""
    return 1 / math.sqrt(basket_size)


def clock(time_s: float) -> tuple[float, float, float, float]:
    """The time of day and of the week, each as a point on a circle."""
    days = 2 * math.pi * time_s / DAY_SECONDS
    return math.cos(days), math.sin(days), math.cos(days / 7), math.sin(days / 7)


def faded_sums(rows: Records, baskets_since: Floats, days_since: Floats) -> Floats:
    """The fading sums, shape (sums, rows), this long after each row's last purchase."""
    sums: Floats = FADE_RATES[:, :1] * baskets_since
    sums += FADE_RATES[:, 1:] * days_since - math.log2(FIXED_POINT)
    np.exp2(np.maximum(sums, -60, out=sums), out=sums)  # further down, floats turn subnormal and slow
    sums *= rows["sums"].T
    return sums
