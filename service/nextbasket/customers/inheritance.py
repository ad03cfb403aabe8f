"""Two items' statistics as one, for an item that has replaced another."""

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Doubles, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.statistics import FIXED_POINT, LONGEST_GAP_DAYS, VISIT_SECONDS, faded_sums

_VISIT_DAYS = VISIT_SECONDS / DAY_SECONDS


def as_one_item(earlier: Records, later: Records) -> Records:
    """Each pair of rows as one, given that `later` has the last purchase.

    Where all of one item's purchases came before the other's, this is what folding them as one item gives, but for
    rounding. Otherwise a basket that held both counts once only among the last 32.
    """
    rows = later.copy()
    baskets_between = later["last_basket"] - earlier["last_basket"]
    days_between = (later["last_s"] - earlier["last_s"]).astype(np.float32) / DAY_SECONDS
    earlier_pattern = earlier["pattern"] << baskets_between
    in_both = np.bitwise_count(earlier_pattern & later["pattern"])
    rows["pattern"] |= earlier_pattern
    rows["count"] += earlier["count"] - in_both
    rows["first_basket"] = np.minimum(earlier["first_basket"], later["first_basket"])
    rows["quantity"] = (earlier["quantity"] * earlier["count"] + later["quantity"] * later["count"]) / rows["count"]
    inherited = faded_sums(earlier, baskets_between.astype(np.float32), days_between).T * FIXED_POINT
    share_not_in_both = 1 - in_both / earlier["count"]
    rows["sums"] = np.minimum(np.rint(later["sums"] + inherited * share_not_in_both[:, None]), 0x7FFF)
    came_between = (baskets_between > 0) & ((later["count"] == 1) | (days_between < later["gap_days"]))
    rows["gap_days"] = np.where(came_between, days_between, later["gap_days"])
    # After a long silence visits are counted afresh, as in the fold.
    unbroken = later["first_s"].astype(np.int64) - earlier["last_s"] <= LONGEST_GAP_DAYS * DAY_SECONDS
    rows[unbroken] = _with_visits(rows[unbroken], earlier[unbroken], in_both[unbroken])
    return rows


def _with_visits(later: Records, earlier: Records, in_both: NDArray[np.uint8]) -> Records:
    rows = later.copy()
    days = -np.sort(-np.hstack([_visit_days(later), _visit_days(earlier)]))  # latest first; NaN goes last
    gaps = days[:, :-1] - days[:, 1:]
    one_visit = gaps < _VISIT_DAYS
    gaps = np.nan_to_num(gaps) * ~one_visit
    kept = (gaps == 0).argsort(kind="stable")[:, : rows["visit_gaps"].shape[1]]
    rows["visit_gaps"] = np.take_along_axis(gaps, kept, axis=1)
    later_visits, earlier_visits = later["visits"].astype(np.int64), earlier["visits"].astype(np.int64)
    shared = np.minimum(np.maximum(in_both, one_visit.sum(axis=1)), np.minimum(later_visits, earlier_visits))
    rows["visits"] = np.minimum(later_visits + earlier_visits - shared, np.iinfo(np.uint16).max)
    rows["first_s"] = np.minimum(earlier["first_s"], later["first_s"])
    bought = later["earlier_quantity"] * (later_visits - 1) + earlier["earlier_quantity"] * (earlier_visits - 1)
    rows["earlier_quantity"] = (bought + earlier["last_quantity"]) / (later_visits + earlier_visits - 1)
    return rows


def _visit_days(rows: Records) -> Doubles:
    """The times of the last visits, latest first, in days since 1970. NaN where there were fewer."""
    gaps = np.where(rows["visit_gaps"] > 0, rows["visit_gaps"].astype(np.float64), np.nan)
    last = rows["last_s"][:, None] / DAY_SECONDS
    return np.hstack([last, last - gaps.cumsum(axis=1)])
