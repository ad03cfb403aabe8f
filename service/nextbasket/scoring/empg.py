"""Repurchase rates, after El-Shaer, McKee and Hamdy (2024). Time is in months of 30 days.

Every argument has one entry per user and item bought. `figures` are `Market.figures` of those items.
"""

from typing import NamedTuple

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.statistics import Array
from nextbasket.shop.figures import FIGURES, MONTH_DAYS

MONTH_SECONDS = MONTH_DAYS * DAY_SECONDS
FLOOR_MONTHS = 1.0
_ONE_VISIT_MONTHS = 0.5 / MONTH_DAYS  # purchases this close are one order, split
_LAPSED_INTERVALS = 3
_SHARE, _REPEATS, _SPAN, _BUYER_MONTHS, _RETURNERS = map(
    FIGURES.index, ("share", "repeats", "span_months", "buyer_months", "returners")
)


class Timing(NamedTuple):
    k: Array  # purchases
    t_purch: Array  # from the first to the last
    t_mean: Array  # between two
    t: Array  # since the last
    last_gap_days: Array


def timing(rows: Array, at_s: Array | float, figures: Array) -> Timing:
    """One purchase has no gap of its own, and takes that of the item's other buyers, or else the store's."""
    k = rows["count"].astype(np.float32)
    t_purch = (rows["last_s"] - rows["first_s"]).astype(np.float32) / MONTH_SECONDS
    t_mean = np.divide(t_purch, k - 1, out=figures[_SPAN] / figures[_REPEATS], where=k > 1)
    t = np.maximum((at_s - rows["last_s"]) / MONTH_SECONDS, 0, dtype=np.float32)
    return Timing(k, t_purch, t_mean, t, rows["gap_days"])


def personal_rate(when: Timing) -> Array:
    """Eq. 7: R = k / (t_purch + 2 |t_mean − t|), which peaks when the item is due.

    The floor keeps a one-off, whose t_purch is zero, from outranking every staple.
    """
    floor = np.maximum(2 * when.t_mean, FLOOR_MONTHS)
    rate: Array = when.k / np.maximum(when.t_purch + 2 * np.abs(when.t_mean - when.t), floor)
    return rate


def collective_rate(when: Timing, user_baskets: Array | float, figures: Array) -> Array:
    """Eq. 8: r = PF_all + PA_user + PA_all. PF_all counts repurchases, since every buyer has a first purchase."""
    pf_all = (figures[_REPEATS] - 1) / np.maximum(figures[_BUYER_MONTHS], 1)
    rate: Array = pf_all + when.k / user_baskets + figures[_SHARE]
    return rate


def empg_rate(personal: Array, collective: Array, threshold: float) -> Array:
    """Eq. 9: r counts only where it reaches the threshold."""
    rate: Array = personal + collective * (collective >= threshold)
    return rate


def mpg_rate(when: Timing, a: Array, beta: Array) -> Array:
    """Eq. 4, with a Gamma(a, β) prior; plain Poisson-Gamma once the item is a whole gap overdue."""
    wait = np.where(when.t < 2 * when.t_mean, 2 * np.abs(when.t_mean - when.t), when.t)
    rate: Array = (when.k + a) / (when.t_purch + wait + beta)
    return rate


def usual_interval_days(when: Timing, figures: Array) -> Array:
    """The user's mean gap, shrunk toward other buyers' unless it is steady. NaN where nobody bought the item again."""
    own_gaps, log_mean = (when.k - 1) * (when.t_purch >= _ONE_VISIT_MONTHS), np.log(when.t_mean + 1e-6)
    unsteady = np.abs(np.log(when.last_gap_days / MONTH_DAYS + 1e-6) - log_mean)
    prior_gaps = np.where(own_gaps > 1, np.minimum(10 * unsteady, 3), 2)
    months = np.exp(
        (own_gaps * log_mean + prior_gaps * np.log(figures[_SPAN] / figures[_REPEATS])) / (own_gaps + prior_gaps)
    )
    return np.where(
        (own_gaps > 0) | (figures[_RETURNERS] > 0.5), np.maximum(months, _ONE_VISIT_MONTHS) * MONTH_DAYS, np.nan
    )


def is_habit(when: Timing, interval_days: Array) -> Array:
    """Whether the item can be due: bought on two visits or more, and not given up since."""
    habit: Array = (when.t_purch >= _ONE_VISIT_MONTHS) & (when.t * MONTH_DAYS < _LAPSED_INTERVALS * interval_days)
    return habit
