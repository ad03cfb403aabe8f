"""Repurchase rates, after El-Shaer, McKee and Hamdy (2024). Time is in months of 30 days.

Every argument has one entry per user and item bought. `figures` are `Market.figures` of those items.
"""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Doubles, Floats, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.shop.figures import FIGURES, MONTH_DAYS
from nextbasket.timing.rhythm import SHORTEST_DAYS

MONTH_SECONDS = MONTH_DAYS * DAY_SECONDS
FLOOR_MONTHS = 1.0
_SHARE, _REPEATS, _SPAN, _BUYER_MONTHS, _RETURNERS = map(
    FIGURES.index, ("share", "repeats", "span_months", "buyer_months", "returners")
)


class Timing(NamedTuple):
    k: Floats  # purchases
    t_purch: Floats  # from the first to the last
    t_mean: Floats  # between two
    t: Floats  # since the last


def timing(rows: Records, at_s: Doubles | float, figures: Floats) -> Timing:
    """One purchase has no gap of its own, and takes that of the item's other buyers, or else the store's."""
    k = rows["count"].astype(np.float32)
    t_purch = (rows["last_s"] - rows["first_s"]).astype(np.float32) / MONTH_SECONDS
    t_mean = np.divide(t_purch, k - 1, out=figures[_SPAN] / figures[_REPEATS], where=k > 1)
    t = np.maximum((at_s - rows["last_s"]) / MONTH_SECONDS, 0, dtype=np.float32)
    return Timing(k, t_purch, t_mean, t)


def personal_rate(when: Timing) -> Floats:
    """Eq. 7: R = k / (t_purch + 2 |t_mean − t|), which peaks when the item is due.

    The floor keeps a one-off, whose t_purch is zero, from outranking every staple.
    """
    floor = np.maximum(2 * when.t_mean, FLOOR_MONTHS)
    rate: Floats = when.k / np.maximum(when.t_purch + 2 * np.abs(when.t_mean - when.t), floor)
    return rate


def collective_rate(when: Timing, user_baskets: Floats | Doubles | float, figures: Floats) -> Floats:
    """Eq. 8: r = PF_all + PA_user + PA_all. PF_all counts repurchases, since every buyer has a first purchase."""
    pf_all = (figures[_REPEATS] - 1) / np.maximum(figures[_BUYER_MONTHS], 1)
    rate: Floats = pf_all + when.k / user_baskets + figures[_SHARE]
    return rate


def empg_rate(personal: Floats, collective: Floats, threshold: float) -> Floats:
    """Eq. 9: r counts only where it reaches the threshold."""
    rate: Floats = personal + collective * (collective >= threshold)
    return rate


def mpg_rate(when: Timing, a: Floats, beta: Floats) -> Floats:
    """Eq. 4, with a Gamma(a, β) prior; plain Poisson-Gamma once the item is a whole gap overdue."""
    wait = np.where(when.t < 2 * when.t_mean, 2 * np.abs(when.t_mean - when.t), when.t)
    rate: Floats = (when.k + a) / (when.t_purch + wait + beta)
    return rate


def usual_interval_days(rows: Records, figures: Floats) -> Floats:
    """The user's mean gap between visits, shrunk toward other buyers' unless it is steady.

    NaN where nobody bought the item again.
    """
    gaps = np.maximum(rows["visits"].astype(np.float32) - 1, 0)
    span = (rows["last_s"] - rows["first_s"]).astype(np.float32) / MONTH_SECONDS
    log_mean = np.log(span / np.maximum(gaps, 1) + 1e-6)
    last_gap_days = np.where(rows["gap_days"] >= 1, rows["gap_days"], rows["visit_gaps"][:, 0])  # the first is finer
    unsteady = np.abs(np.log(last_gap_days / MONTH_DAYS + 1e-6) - log_mean)
    prior_gaps = np.where(gaps > 1, np.minimum(10 * unsteady, 3), 2)
    months = np.exp((gaps * log_mean + prior_gaps * np.log(figures[_SPAN] / figures[_REPEATS])) / (gaps + prior_gaps))
    return np.where((gaps > 0) | (figures[_RETURNERS] > 0.5), np.maximum(months * MONTH_DAYS, SHORTEST_DAYS), np.nan)
