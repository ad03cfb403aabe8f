"""An item's live figures. Each is linear in the item's sums, so one small product gives them for any batch of items.

Recency is counted in trading days, those with a basket, and today counts as far as its baskets have come. So a closure
erases no trend, and the first basket after it is only one basket.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nextbasket.customers.statistics import Array
from nextbasket.shop.counts import FOCUS_UNITS, ITEM_TABLES

MONTH_DAYS = 30
PRIOR_BASKETS = 100  # recent shares shrink toward the long-run share as if by this many baskets
TRENDS = {"trend_0": 0.25, "trend_1": 1.0, "trend_4": 4.0, "trend_21": 21.0, "focus_trend": 3.0}  # half-lives in days
FIGURES = (
    "share",  # PA_all: of all baskets, those holding the item
    "focus_share",
    *TRENDS,
    "buyers",
    "returners",  # buyers who came back for it
    "repeats",  # purchases after a buyer's first, and one more for the prior
    "span_months",  # from first to last purchase, summed over buyers, and the store's mean gap for the prior
    "buyer_months",  # since the first purchase, summed over buyers, and one more
)
SHARES = slice(0, 2 + len(TRENDS))

# An item's sums: its whole counts; the latest day's baskets and focus; the closed days' for each trend; and a 1.
SUMS = (*ITEM_TABLES, "today", "today_focus", *TRENDS, "one")
COLUMN = {name: number for number, name in enumerate(SUMS)}
TODAY, CLOSED = slice(COLUMN["today"], COLUMN["trend_0"]), slice(COLUMN["trend_0"], -1)
_HALF_LIVES = np.array(list(TRENDS.values()))
_MONTH_MINUTES = MONTH_DAYS * 24 * 60
_FEW_BASKETS = 30  # a trend over fewer counts for little in popularity
_POPULAR_TRENDS = np.array([name in ("trend_1", "trend_4", "trend_21") for name in TRENDS])


class Calendar(NamedTuple):
    """The store's baskets."""

    baskets: int
    today: int  # of the latest trading day
    yesterday: int  # of the one before
    closed: Array  # of all before today, weighted for each trend
    now_day: int  # the number of the day after the last closed one


def closed_day_weights(days: int) -> Array:
    """Shape (days, TRENDS), latest first. Multiples of 2^-20, so that their sums are exact in any order."""
    weights: Array = np.round(2 ** (20 - np.arange(days)[:, None] / _HALF_LIVES)) / 2**20
    return weights


def figure_matrix(calendar: Calendar, totals: Mapping[str, int]) -> Array:
    """Shape (FIGURES, SUMS). `totals` holds each item table's sum over all items."""
    baskets = max(calendar.baskets, 1)
    mean_gap = (totals["span_minutes"] / _MONTH_MINUTES + 1) / (max(totals["baskets"] - totals["buyers"], 0) + 1)
    share = {"baskets": 1 / baskets, "one": 0.5 / baskets}
    focus_share = {"focus": 1 / FOCUS_UNITS / baskets, "one": 0.15 / baskets}
    rows = [share, focus_share]
    fades = 2 ** (-min(1, calendar.today / max(calendar.yesterday, 1)) / _HALF_LIVES)
    for name, fade, closed in zip(TRENDS, fades.tolist(), calendar.closed.tolist(), strict=True):
        today, unit, long_run = ("today_focus", FOCUS_UNITS, focus_share) if "focus" in name else ("today", 1, share)
        weight = 1 / (calendar.today + fade * closed + PRIOR_BASKETS)
        prior = {column: PRIOR_BASKETS * weight * factor for column, factor in long_run.items()}
        rows.append({today: weight / unit, name: fade * weight / unit} | prior)
    rows += [
        {"buyers": 1},
        {"returners": 1},
        {"baskets": 1, "buyers": -1, "one": 1},
        {"span_minutes": 1 / _MONTH_MINUTES, "one": mean_gap},
        {"buyers": calendar.now_day / MONTH_DAYS, "first_days": -1 / MONTH_DAYS, "one": 1},
    ]
    return np.array([[row.get(column, 0) for column in SUMS] for row in rows])


def drop_trends(figures: Array, columns: Array) -> None:
    """Puts the long run in place of each trend."""
    for name in TRENDS:
        figures[FIGURES.index(name), columns] = figures[
            FIGURES.index("focus_share" if "focus" in name else "share"), columns
        ]


def popularity_weights(calendar: Calendar) -> Array:
    """Over SUMS: three trends and the long run. Scaled by closed days alone, so today's baskets only raise an item."""
    weights = np.zeros(len(SUMS))
    weights[CLOSED] = _POPULAR_TRENDS / (calendar.closed + _FEW_BASKETS)
    weights[COLUMN["today"]] = weights[CLOSED] @ 2 ** (1 / _HALF_LIVES)
    weights[COLUMN["baskets"]] = 0.25 / (calendar.baskets - calendar.today + _FEW_BASKETS)
    return weights
