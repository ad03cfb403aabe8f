"""What the blend reads. Training and serving both call this, on what came before the visit.

Most signals are logarithms, so that the blend's first layer can form any ratio of them.
"""

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US
from nextbasket.customers.statistics import (
    CLOCK,
    FADE_RATES,
    FADING,
    LASTING,
    RECENT,
    THIS_WEEK,
    Array,
    Habits,
    clock,
    faded_sums,
)
from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.shop.figures import FIGURES, MONTH_DAYS, SHARES

WORD_CODES = 2_048
_PRIOR_BASKETS = 4  # of `expected`

# name: scale. The signal is log(1 + value / scale). These are zero for an item that the user never bought.
_OWN = {
    **dict.fromkeys(list(FADING)[: CLOCK.start], 0.02),
    "count": 0.3,
    "baskets_since_last": 0.3,
    "baskets_since_first": 0.3,
    "lines_since_last": 1.0,
    "last_gap_baskets": 0.5,
    "days_since_last": 0.1,
    "days_since_first": 1.0,
    "mean_gap_days": 1.0,
    "last_gap_days": 1.0,
    "quantity": 0.3,
    "empg": 0.1,
}
_ITEM = dict.fromkeys(FIGURES, 1.0) | dict.fromkeys(FIGURES[SHARES], 1e-6)
_CONTEXT = {
    "expected": 1e-6,  # the item's share of the user's recent baskets, shrunk toward everyone's
    "category_recent": 0.05,
    "category_this_week": 0.05,
    "category_items": 0.5,
    "name_likeness": 0.01,
    "cart_lift": 1.0,  # the cart's pull, as a multiple of `expected`
    "cart_companions": 0.01,
    "cart_habit": 0.05,
    "cart_category": 0.05,
}
_SCALES = np.array([*(_OWN | _ITEM | _CONTEXT).values()], np.float32)[:, None]
_LOYALTY = ("category_again_next", "category_again_soon", "category_again_after_first")
SIGNALS = (*_OWN, *_ITEM, *_CONTEXT, "correlation", "neighbours", *_LOYALTY, "same_hour", "same_weekday")
_AT = {name: row for row, name in enumerate(SIGNALS)}

_HABITS = [name for name in Habits._fields if name != "last_us"]
_AVERAGED = (
    "baskets_12",
    "days_30",
    "quantity",
    "share",
    "focus_share",
    "trend_4",
    "neighbours",
    "same_hour",
    "same_weekday",
)
# The history's age and store-wide totals are left out: the blend would take them for a calendar.
VISIT_SIGNALS = (
    *_HABITS,
    "hours_since_last_basket",
    "cart_size",
    *(f"mean_{name}" for name in _AVERAGED),  # over the user's items
    *list(FADING)[CLOCK],
)
_HABIT = {name: column for column, name in enumerate(Habits._fields)}
_HABIT_COLUMNS, _AVERAGED_ROWS = np.array([_HABIT[n] for n in _HABITS]), np.array([_AT[n] for n in _AVERAGED])


def signals(candidates: Candidates, empg_threshold: float) -> tuple[Array, Array]:
    """Shapes (SIGNALS, candidates) and (requests, VISIT_SIGNALS)."""
    values = np.zeros((len(SIGNALS), len(candidates.owner)), np.float32)
    clocks = np.array([clock(at_s) for at_s in candidates.at_s.tolist()], np.float32)
    own = len(candidates.bought)
    _own_signals(candidates, clocks, empg_threshold, out=values[:, :own])
    values[len(_OWN) : _AT["expected"]] = candidates.figures

    # What `baskets_12` would be for an item in every one of the user's baskets.
    fade = np.exp2(FADE_RATES[RECENT, 0])
    evidence = ((1 - fade ** candidates.habits[:, 0]) / (1 - fade) + _PRIOR_BASKETS).astype(np.float32)
    values[_AT["expected"]] = (values[RECENT] + _PRIOR_BASKETS * values[_AT["trend_4"]]) / evidence.take(
        candidates.owner
    )
    if candidates.cart_size.any():
        pull = candidates.cart[0] / (candidates.cart_size + 1).take(candidates.owner)
        values[_AT["cart_lift"]] = pull / (values[_AT["expected"]] + _CONTEXT["expected"])
    if candidates.loyalty.shape[1] > 1:
        _category_signals(candidates, out=values)
    if own and candidates.words.shape[1]:
        values[_AT["name_likeness"]] = _name_likeness(candidates, np.sqrt(values[RECENT, :own]))
    values[_AT["cart_companions"] : _AT["correlation"]] = candidates.cart

    logged = values[: len(_SCALES)]
    logged *= 1 / _SCALES
    logged += 1
    np.log(logged, out=logged)
    values[_AT["correlation"] : _AT["neighbours"] + 1] = candidates.terms
    return values, _visit_signals(candidates, values[_AVERAGED_ROWS, :own], clocks)


def _own_signals(candidates: Candidates, clocks: Array, empg_threshold: float, out: Array) -> None:
    bought = candidates.bought
    owner, figures = candidates.owner[: len(bought)], candidates.figures[:, : len(bought)]
    baskets = candidates.habits[:, 0].astype(np.float32).take(owner)
    when = empg.timing(bought, candidates.at_s.take(owner), figures)
    baskets_since, days_since = baskets - bought["last_basket"].astype(np.float32), when.t * MONTH_DAYS
    sums = faded_sums(bought, baskets_since, days_since)
    out[: CLOCK.start] = sums[: CLOCK.start]
    earlier = bought["pattern"] >> 1
    rate = empg.empg_rate(empg.personal_rate(when), empg.collective_rate(when, baskets, figures), empg_threshold)
    for name, value in (
        ("count", when.k),
        ("baskets_since_last", baskets_since + 1),
        ("baskets_since_first", baskets + 1 - bought["first_basket"]),
        ("lines_since_last", candidates.habits[:, _HABIT["lines"]].take(owner) - bought["last_line"]),
        ("last_gap_baskets", np.bitwise_count(earlier ^ (earlier - 1))),
        ("days_since_last", days_since),
        ("days_since_first", days_since + when.t_purch * MONTH_DAYS),
        ("mean_gap_days", when.t_mean * MONTH_DAYS),
        ("last_gap_days", bought["gap_days"]),
        ("quantity", bought["quantity"]),
        ("empg", rate),
    ):
        out[_AT[name]] = value
    # The mean cosine between this visit's place on each circle and that of the earlier purchases.
    agreement = sums[CLOCK] * clocks.T.take(owner, axis=1)
    out[_AT["same_hour"] :] = (agreement[::2] + agreement[1::2]) / (sums[LASTING] + 1)


def _category_signals(candidates: Candidates, out: Array) -> None:
    own, categories = len(candidates.bought), candidates.loyalty.shape[1]
    out[_AT[_LOYALTY[0]] : _AT["same_hour"]] = candidates.loyalty.take(candidates.category, axis=1)
    cells, told = candidates.owner * categories + candidates.category, candidates.category[:own] > 0
    for row, weights in enumerate(
        (out[RECENT, :own] * told, out[THIS_WEEK, :own] * told, told), start=_AT["category_recent"]
    ):
        out[row] = np.bincount(cells[:own], weights, len(candidates.at_s) * categories).take(cells)


def _name_likeness(candidates: Candidates, interest: Array) -> Array:
    """The mean cosine between an item's name and those of the user's other items, by their interest in each."""
    own, requests, weights = len(interest), len(candidates.at_s), candidates.word_weights
    cells = candidates.words + (candidates.owner * WORD_CODES)[:, None]
    votes = weights[:own] * interest[:, None]
    shared = np.bincount(cells[:own].ravel(), votes.ravel(), requests * WORD_CODES).take(cells)
    shared[:own] -= votes
    summed_interest = np.bincount(candidates.owner[:own], interest, requests) + 1
    likeness: Array = np.einsum("ij,ij->i", shared, weights) / summed_interest.take(candidates.owner)
    return likeness


def _visit_signals(candidates: Candidates, averaged: Array, clocks: Array) -> Array:
    habits, at_s = candidates.habits, candidates.at_s
    known = (habits[:, 0] > 0) / DAY_SECONDS
    hours_since_last = (at_s - habits[:, _HABIT["last_us"]] / SECOND_US) * known * 24
    plain = np.concatenate([habits.T[_HABIT_COLUMNS], [hours_since_last, candidates.cart_size]])
    sizes = np.bincount(candidates.owner[: averaged.shape[1]], minlength=len(habits))
    means, some = np.zeros((len(averaged), len(habits))), sizes.nonzero()[0]
    means[:, some] = np.add.reduceat(averaged, (sizes.cumsum() - sizes)[some], axis=1) / sizes[some]
    return np.ascontiguousarray(np.concatenate([np.log1p(np.maximum(plain, 0)), means, clocks.T]).T, np.float32)
