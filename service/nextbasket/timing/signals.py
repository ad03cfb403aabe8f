"""What the timing model reads. Training and serving both call this. The graph takes the logs itself."""

import numpy as np

from nextbasket.arrays import Doubles, Floats, Indices, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.statistics import FADING, faded_sums
from nextbasket.shop.figures import FIGURES, MONTH_DAYS
from nextbasket.timing import rhythm
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.rhythm import Rhythm

VERSION = 1  # raise it when a signal's meaning changes: older timing models are then left unused until a retrain

_SUMS = ("baskets_1", "baskets_3", "baskets_12", "baskets_50", "days_7", "days_30", "days_120", "focus")
_SHARES = ("share", "focus_share", "trend_1", "trend_4", "trend_21")
# These stay as they are until the customer buys the item again, and so does a due date that is made of them.
CYCLE_SIGNALS = (*Rhythm._fields[1:], "buyers", "return_share", "repeats_per_returner", "repeats_per_month")
ITEM_SIGNALS = ("silent_days", *CYCLE_SIGNALS, *_SUMS, *_SHARES, "baskets_since_last", "baskets_since_first")
_OF_NEXT_ITEM = (*Rhythm._fields, "return_share", "repeats_per_month")
_VISITS = ("visits_7", "visits_30", "visits_120")
_SIZES = ("items", "lines_per_visit", "recent_size", "last_size", "repeat_share", "recent_gap_days", "days_since_first")
OWN_SIGNALS = (*Rhythm._fields, *_VISITS, *_SIZES)
CUSTOMER_SIGNALS = (*OWN_SIGNALS, *(f"next_{name}" for name in _OF_NEXT_ITEM))

_SUM_ROWS = [list(FADING).index(name) for name in _SUMS]
_NEXT_ITEM_ROWS = np.array([ITEM_SIGNALS.index(name) for name in _OF_NEXT_ITEM])
_VISIT_HALF_LIVES = np.array([[7], [30], [120]])


def item_signals(
    rows: Records, figures: Floats, quantities: TypicalQuantities, at_s: Doubles, baskets: Doubles | Floats
) -> Floats:
    """Shape (ITEM_SIGNALS, rows). For each row, `baskets` is how many its customer has."""
    figure = dict(zip(FIGURES, figures, strict=True))
    typical_days = MONTH_DAYS * figure["span_months"] / figure["repeats"]
    own = rhythm.of_items(rows, at_s, typical_days, quantities.of(rows["key"]))
    baskets_since_last = (baskets - rows["last_basket"]).astype(np.float32)
    return np.array(
        [
            *own,
            figure["buyers"],
            (figure["returners"] + 0.2) / (figure["buyers"] + 2),
            figure["repeats"] / (figure["returners"] + 1),
            figure["repeats"] / (figure["buyer_months"] + 10),
            *faded_sums(rows, baskets_since_last, own.silent_days)[_SUM_ROWS],
            *(figure[name] for name in _SHARES),
            baskets_since_last,
            baskets - rows["first_basket"],
        ],
        np.float32,
    )


def customer_signals(habits: Records, at_s: Doubles, typical_days: float, items: Floats, owner: Indices) -> Floats:
    """Shape (CUSTOMER_SIGNALS, customers). `items` are the signals of the rows in their profiles' heads."""
    own = rhythm.of_customers(habits, at_s, typical_days)
    fading_visits = np.array([habits["visits_7"], habits["visits_30"], habits["visits_120"]])
    recent_baskets = np.maximum(habits["recent_baskets"], 1)
    return np.array(
        [
            *own,
            *(fading_visits * np.exp2(-own.silent_days / _VISIT_HALF_LIVES)),
            habits["items"],
            habits["lines"] / np.maximum(habits["visits"], 1),
            habits["recent_lines"] / recent_baskets,
            habits["last_size"],
            habits["recent_repeats"] / np.maximum(habits["recent_lines"], 1),
            np.minimum(habits["recent_days"] / np.maximum(recent_baskets - 1, 1), (own.gaps + 1) * own.mean_days),
            np.maximum(at_s - habits["first_visit_s"], 0) / DAY_SECONDS,
            *_next_items(items, owner, len(at_s)),
        ],
        np.float32,
    )


def visit_rhythm(customers: Floats) -> Rhythm[Floats]:
    """From `customer_signals`. Someone who comes for one item every time has as much supply as they took of it."""
    own, item = (Rhythm(*customers[start : start + len(Rhythm._fields)]) for start in (0, len(OWN_SIGNALS)))
    return own._replace(supply=np.where(item.gaps >= own.gaps, item.supply, 1))


def _next_items(items: Floats, owner: Indices, customers: int) -> Floats:
    """Some signals of the item that each customer is surest to need soon; all ones for a customer without items.

    Someone who takes coffee monthly and filters quarterly visits at odd gaps, and only the items show the rhythm.
    """
    own = Rhythm(*items[: len(Rhythm._fields)])
    # The latest that the item can be expected. One that is past even this comes last.
    wait_days = own.median_days * own.supply * (1.15 + own.spread + 2 / (own.gaps + 1) ** 2) - own.silent_days
    doubt = np.where(wait_days > 0, wait_days, 1e5 - wait_days).astype(np.float32)
    surest = np.full(customers, np.iinfo(np.int64).max)
    np.minimum.at(surest, owner, doubt.view(np.int32).astype(np.int64) << 32 | np.arange(len(owner)))
    signals, has_items = np.ones((len(_OF_NEXT_ITEM), customers), np.float32), surest < np.iinfo(np.int64).max
    signals[:, has_items] = items[_NEXT_ITEM_ROWS[:, None], surest[has_items] & 0xFFFFFFFF]
    return signals
