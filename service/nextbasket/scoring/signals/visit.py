"""The customer and the visit as a whole.

The history's age and store-wide totals are left out: the blend would take them for a calendar.
"""

import numpy as np

from nextbasket.customers.baskets import SECOND_US
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_HABITS = ("baskets", "items", "lines", "last_size", "last_repeats")  # these and the next are fields of `Habits`
_HABITS_OF_LATE = ("recent_baskets", "recent_lines", "recent_repeats", "recent_days")
_OTHERS = ("last_basket_gap_days", "hours_since_last_basket", "cart_size")
_OWN, _STORE_WIDE = ("baskets_12", "days_30", "quantity"), ("share", "focus_share", "trend_4")
_AVERAGED = (*_OWN, *_STORE_WIDE, "neighbours", "same_hour", "same_weekday")
_MEANS = tuple(f"mean_{name}" for name in _AVERAGED)


@group(dict.fromkeys(_HABITS + _HABITS_OF_LATE + _OTHERS, 1.0), version=1, per_visit=True)
def visit(candidates: Candidates, signals: Signals) -> Values:
    habits = candidates.habits
    seconds_since = np.maximum(candidates.at_s - habits["last_us"] / SECOND_US, 0) * (habits["baskets"] > 0)
    return {name: habits[name] for name in _HABITS + _HABITS_OF_LATE} | {
        "last_basket_gap_days": habits["last_gap_days"],
        "hours_since_last_basket": seconds_since / 3_600,
        "cart_size": candidates.cart.sizes,
    }


@group(dict.fromkeys(_MEANS), version=2, per_visit=True)
def means(candidates: Candidates, signals: Signals) -> Values:
    """Of other signals as the blend reads them, over the customer's own items."""
    sizes = np.bincount(candidates.buyer, minlength=len(candidates.queries))
    averages, some = np.zeros((len(_AVERAGED), len(sizes))), sizes.nonzero()[0]
    sums = np.add.reduceat(signals.scaled(_AVERAGED)[:, candidates.own], (sizes.cumsum() - sizes)[some], axis=1)
    averages[:, some] = sums / sizes[some]
    return dict(zip(_MEANS, averages, strict=True))
