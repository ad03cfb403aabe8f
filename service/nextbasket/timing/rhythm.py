"""How regularly something recurs: a customer's visits, or their purchases of one item. Time is in days."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nextbasket.arrays import Doubles, Floats, Records
from nextbasket.customers.baskets import DAY_SECONDS

SHORTEST_DAYS = 0.5
_UNSTEADY = 1.5  # the spread of a rhythm that has too few gaps to tell
_ALIKE, _OTHER_RHYTHM = 0.2, 0.3  # logs of the ratio of two gaps
_MOST_SUPPLY = 12
_Values = TypeVar("_Values")


class Rhythm(NamedTuple, Generic[_Values]):
    """Each field has an entry for each customer or item. Without a gap of its own, it takes the typical one."""

    silent_days: _Values  # since the last time
    gaps: _Values  # how many are known
    mean_days: _Values
    median_days: _Values  # of the last three gaps
    last_days: _Values
    typical_days: _Values  # other customers' gap
    spread: _Values  # log of the longest of the last three gaps over the shortest
    closest: _Values  # the same for the two that are most alike: one skipped delivery leaves it at zero
    supply: _Values  # the last quantity as a multiple of the usual one


def of_customers(habits: Records, at_s: Doubles, typical_days: float) -> Rhythm[Floats]:
    last_gaps = np.array([habits["visit_gap_1"], habits["visit_gap_2"], habits["visit_gap_3"]], np.float32)
    spans = [at_s - habits["last_visit_s"], habits["last_visit_s"] - habits["first_visit_s"]]
    silent_days, span_days = np.divide(spans, DAY_SECONDS, dtype=np.float32)
    gaps, ones = np.maximum(habits["visits"] - 1, 0, dtype=np.float32), np.ones(len(at_s), np.float32)
    return _rhythm(silent_days, gaps, span_days, last_gaps, typical_days * ones, supply=ones)


def of_items(
    rows: Records, at_s: Doubles, typical_days: Floats, typical_quantity: Floats | np.float32
) -> Rhythm[Floats]:
    gaps = np.maximum(rows["visits"].astype(np.float32) - 1, 0)
    silent_days = ((at_s - rows["last_s"]) / DAY_SECONDS).astype(np.float32)
    span_days = (rows["last_s"] - rows["first_s"]).astype(np.float32) / DAY_SECONDS
    usual_quantity = np.where(gaps > 0, rows["earlier_quantity"], typical_quantity)
    supply = (rows["last_quantity"] + np.float32(1e-4)) / (usual_quantity + np.float32(1e-4))
    supply = np.minimum(np.maximum(supply, 1 / _MOST_SUPPLY), _MOST_SUPPLY)
    return _rhythm(silent_days, gaps, span_days, rows["visit_gaps"].T.astype(np.float32, "C"), typical_days, supply)


def usual_days(own: Rhythm[Floats]) -> Floats:
    """The mean gap, unless the last gaps agree on quite another: a pause or a wrong date must not move it."""
    far_apart = np.abs(np.log(own.mean_days / own.median_days)) > _OTHER_RHYTHM
    return np.where(far_apart & (own.gaps > 2) & (own.closest < _ALIKE), own.median_days, own.mean_days)


def _rhythm(
    silent_days: Floats, gaps: Floats, span_days: Floats, last_gaps: Floats, typical_days: Floats, supply: Floats
) -> Rhythm[Floats]:
    mean = np.maximum(np.divide(span_days, gaps, out=typical_days.copy(), where=gaps > 0), SHORTEST_DAYS)
    first, second, third = np.where(last_gaps > 0, last_gaps, mean)  # the mean stands in for a missing gap
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    shortest, longest = np.minimum(lower, third), np.maximum(upper, third)
    median = np.minimum(np.maximum(lower, third), upper)
    spread = np.where(gaps > 1, np.log(longest / shortest), _UNSTEADY)
    closest = np.where(gaps > 2, np.log(np.minimum(longest / median, median / shortest)), spread)
    return Rhythm(np.maximum(silent_days, 0), gaps, mean, median, first, typical_days, spread, closest, supply)
