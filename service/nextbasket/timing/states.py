"""A customer's state in plain words, and the dates of their next order."""

import numpy as np

from nextbasket.arrays import Floats
from nextbasket.limits import MAX_WITHIN_DAYS
from nextbasket.timing.forecast import State
from nextbasket.timing.rhythm import Rhythm

CURVE_DAYS = np.arange(1, MAX_WITHIN_DAYS + 1, dtype=np.float32)  # a curve has the probability of an order by each
NEW_FOR_DAYS, NEW_AT_MOST_DAYS = 30, 90
LAPSED_FROM_DAYS, LAPSED_BY_DAYS = 30, 120
LAPSED_GAPS, COMEBACK_DAYS = 3, 90
_GRACE_DAYS = 2


def days_until(curves: Floats, share: float) -> Floats:
    """By when this share of the year's next orders has come. `curves` has shape (CURVE_DAYS, customers)."""
    rising, customers = np.vstack([np.zeros_like(curves[0]), curves]), np.arange(curves.shape[1])
    wanted = share * curves[-1]
    day = (rising >= wanted).argmax(axis=0)
    before, after = rising[day - 1, customers], rising[day, customers]
    days: Floats = day - (after - wanted) / (after - before)
    return days


def state_of(own: Rhythm[float], usual_days: float, comeback: float) -> State:
    """For a customer who has ordered. `comeback` is their probability of an order within `COMEBACK_DAYS`."""
    # An irregular customer's gap is less sure, so it leans toward the shop's, and they are given longer.
    doubt = min(own.closest, 1)
    expected_days = max(own.supply, 1) * (own.gaps * usual_days + doubt * own.typical_days) / (own.gaps + doubt)
    if not own.gaps and own.silent_days <= min(max(expected_days, NEW_FOR_DAYS), NEW_AT_MOST_DAYS):
        return "new"
    if own.gaps and own.silent_days <= (1.1 + 0.4 * doubt) * expected_days + _GRACE_DAYS:
        return "active"
    lapses_at = max(min(LAPSED_GAPS * expected_days, expected_days + LAPSED_BY_DAYS), LAPSED_FROM_DAYS)
    long_gone = own.silent_days > lapses_at
    return "lapsed" if long_gone and (comeback < 0.5 or own.silent_days > LAPSED_BY_DAYS) else "overdue"
