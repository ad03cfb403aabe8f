"""What the blend reads. Training and serving both call this, on what came before the visit.

Most signals are logarithms, so that the blend's first layer can form any ratio of them.
"""

import numpy as np

from nextbasket.core import empg
from nextbasket.core.baskets import DAY_SECONDS, SECOND_US
from nextbasket.core.candidates import Candidates
from nextbasket.core.market import FIGURES, MONTH_DAYS
from nextbasket.core.statistics import FADING, Array, Habits, faded_sums

# name: what is added before the logarithm. Zero for an item that the user never bought.
_OWN = {
    **dict.fromkeys(FADING, 0.02),
    "count": 0.3,
    "baskets_since_last": 0.3,
    "baskets_since_first": 0.3,
    "last_gap_baskets": 0.5,
    "in_last_8": 0.5,
    "days_since_last": 0.1,
    "days_since_first": 1.0,
    "mean_gap_days": 1.0,
    "last_gap_days": 1.0,
    "quantity": 0.3,
    "empg": 0.1,
}
_ITEM = dict(zip(FIGURES, (1e-6, 1e-6, 1e-6, 1e-6, 1.0, 0.5, 1.0, 1.0, 1.0), strict=True))
_CONTEXT = {
    "category_baskets_12": 0.05,
    "category_days_7": 0.05,
    "category_items": 0.5,
    "cart_companions": 0.01,
    "cart_habit": 0.05,
    "cart_category": 0.05,
}
_OFFSETS = np.array([*(_OWN | _ITEM | _CONTEXT).values()], np.float32)[:, None]
SIGNALS = (*_OWN, *_ITEM, *_CONTEXT, "correlation", "neighbours", "weekday", "hour")
VISIT_SIGNALS = (
    *(name for name in Habits._fields if name not in ("first_s", "last_us")),
    "days_since_first_basket",
    "hours_since_last_basket",
    "cart_size",
)
_FIRST_S, _LAST_US = Habits._fields.index("first_s"), Habits._fields.index("last_us")
_PLAIN_HABITS = [Habits._fields.index(name) for name in VISIT_SIGNALS[:-3]]
_ITEM_START, _CONTEXT_START, _LOGGED = len(_OWN), len(_OWN) + len(_ITEM), len(_OFFSETS)


def signals(candidates: Candidates, categories: int, empg_threshold: float) -> Array:
    """Shape (SIGNALS, candidates)."""
    bought, own = candidates.bought, len(candidates.bought)
    owner, figures = candidates.owner[:own], candidates.figures[:, :own]
    values = np.zeros((len(SIGNALS), len(candidates.owner)), np.float32)

    baskets = candidates.habits[:, 0].astype(np.float32).take(owner)
    when = empg.timing(bought, candidates.at_s.take(owner), figures)
    baskets_since, days_since = baskets - bought["last_basket"].astype(np.float32), when.t * MONTH_DAYS
    sums = values[: len(FADING), :own] = faded_sums(bought, baskets_since, days_since)
    earlier = bought["pattern"] >> 1
    for row, value in enumerate(
        (
            when.k,
            baskets_since + 1,
            baskets + 1 - bought["first_basket"],
            np.bitwise_count(earlier ^ (earlier - 1)),
            np.bitwise_count(bought["pattern"] << (baskets_since.astype(np.uint32) + 24)),
            days_since,
            days_since + when.t_purch * MONTH_DAYS,
            when.t_mean * MONTH_DAYS,
            bought["gap_hours"] / np.float32(24),
            bought["quantity"],
            empg.empg_rate(empg.personal_rate(when), empg.collective_rate(when, baskets, figures), empg_threshold),
        ),
        start=len(FADING),
    ):
        values[row, :own] = value
    values[_ITEM_START:_CONTEXT_START] = candidates.figures

    if categories > 1:
        cells = candidates.owner * categories + candidates.category
        size, told = len(candidates.at_s) * categories, candidates.category[:own] > 0
        for row, weights in enumerate((sums[1], sums[3], 1), start=_CONTEXT_START):
            values[row] = np.bincount(cells[:own], weights * told, size).take(cells)
    values[_LOGGED - 3 : _LOGGED] = candidates.cart

    logged = values[:_LOGGED]
    logged *= 1 / _OFFSETS
    logged += 1
    np.log(logged, out=logged)
    values[_LOGGED : _LOGGED + 2] = candidates.terms
    values[-2, :own] = np.cos(days_since * np.float32(2 * np.pi / 7))
    values[-1, :own] = np.cos(days_since * np.float32(2 * np.pi))
    return values


def visit_signals(candidates: Candidates) -> Array:
    """Shape (requests, VISIT_SIGNALS)."""
    habits = candidates.habits
    values = np.empty((len(habits), len(VISIT_SIGNALS)), np.float32)
    values[:, :-3] = habits[:, _PLAIN_HABITS]
    values[:, -3] = candidates.at_s - habits[:, _FIRST_S]
    values[:, -2] = (candidates.at_s - habits[:, _LAST_US] / SECOND_US) * 24
    values[:, -3:-1] *= (habits[:, :1] > 0) / DAY_SECONDS
    values[:, -1] = candidates.cart_size
    logs: Array = np.log1p(np.maximum(values, 0))
    return logs
