"""An item's live figures. Each is linear in the item's sums, so one small product gives them for any batch of items."""

from collections.abc import Mapping

import numpy as np

from nextbasket.arrays import Doubles, Floats, Mask
from nextbasket.shop.counts import (
    FOCUS_UNITS,
    FULL_WEIGHT,
    ITEM_TABLES,
    NEWCOMER_DAYS,
    NEWCOMER_SALES,
    RETURNING_SALES,
)
from nextbasket.shop.days import TradingDays
from nextbasket.shop.item_sums import DaySum

MONTH_DAYS = 30
PRIOR_BASKETS = 100  # recent shares shrink toward the long-run share as if by this many baskets
PRIOR_RETURNING_BASKETS = 20  # and those among returning customers toward everyone's
# Shares of recent baskets, with their half-lives in days.
TRENDS = {"trend_0": 0.25, "trend_1": 1.0, "trend_4": 4.0, "trend_21": 21.0, "focus_trend": 3.0}
# The same among returning customers, each with the trend that it shrinks toward.
RETURNING_TRENDS = {"returning_1": "trend_1", "returning_4": "trend_4", "returning_21": "trend_21"}
FIGURES = (
    "share",  # PA_all: of all baskets, those holding the item
    "focus_share",
    *TRENDS,
    *RETURNING_TRENDS,
    "buyers",
    "returners",  # buyers who came back for it
    "repeats",  # purchases after a buyer's first, plus one as a prior
    "span_months",  # the time that those repeats took, plus the shop's mean gap as a prior
    "buyer_months",  # since the first purchase, summed over buyers, plus one
)
SHARES = slice(0, FIGURES.index("buyers"))

_EVERYONE = (NEWCOMER_SALES, RETURNING_SALES)
DAY_SUMS = {
    "today": DaySum(_EVERYONE, None),
    "today_focus": DaySum(_EVERYONE, None, of_amount=True),
    "today_returning": DaySum((RETURNING_SALES,), None),
    **{name: DaySum(_EVERYONE, days, of_amount=name == "focus_trend") for name, days in TRENDS.items()},
    **{name: DaySum((RETURNING_SALES,), TRENDS[prior]) for name, prior in RETURNING_TRENDS.items()},
}
_COLUMNS = (*ITEM_TABLES, *DAY_SUMS, "one")
_UNIT = dict(zip(_COLUMNS, np.eye(len(_COLUMNS)) / FULL_WEIGHT, strict=True))  # picks a sum of weights, as baskets
_PLAIN = dict(zip(_COLUMNS, np.eye(len(_COLUMNS)), strict=True))  # picks any other sum
_MONTH_MINUTES = MONTH_DAYS * 24 * 60
_FEW_BASKETS = 30  # a trend over fewer counts for little in popularity
_POPULAR_TRENDS = ("trend_1", "trend_4", "trend_21")
_TRENDING = [FIGURES.index(name) for name in (*TRENDS, *RETURNING_TRENDS)]
_LONG_RUN = [FIGURES.index("focus_share" if FIGURES[row] == "focus_trend" else "share") for row in _TRENDING]


def figure_matrix(days: TradingDays, baskets: float, totals: Mapping[str, int]) -> Doubles:
    """Shape (FIGURES, sums). `totals` holds each item table's sum over all items."""
    one, today = _PLAIN["one"], days.baskets_today()
    rows = {
        "share": (_UNIT["baskets"] + 0.5 * one) / max(baskets, 1),
        "focus_share": (_UNIT["focus"] / FOCUS_UNITS + 0.15 * one) / max(baskets, 1),
    }
    for name, half_life in TRENDS.items():
        fade = days.fade(half_life)
        if name == "focus_trend":
            sold = (_UNIT["today_focus"] + fade * _UNIT[name]) / FOCUS_UNITS + PRIOR_BASKETS * rows["focus_share"]
        else:
            sold = _UNIT["today"] + fade * _UNIT[name] + PRIOR_BASKETS * rows["share"]
        rows[name] = sold / (today + fade * days.baskets_closed(half_life) + PRIOR_BASKETS)
    for name, prior in RETURNING_TRENDS.items():
        half_life = TRENDS[prior]
        fade, closed = days.fade(half_life), days.baskets_closed(half_life)
        returning = today - days.baskets_today(NEWCOMER_DAYS)
        returning += fade * (closed - days.baskets_closed(half_life, NEWCOMER_DAYS))
        sold = _UNIT["today_returning"] + fade * _UNIT[name] + PRIOR_RETURNING_BASKETS * rows[prior]
        rows[name] = sold / (returning + PRIOR_RETURNING_BASKETS)
    mean_gap = (totals["span_minutes"] / _MONTH_MINUTES + 1) / (totals["repeats"] / FULL_WEIGHT + 1)
    rows |= {
        "buyers": _PLAIN["buyers"],
        "returners": _PLAIN["returners"],
        "repeats": _UNIT["repeats"] + one,
        "span_months": _PLAIN["span_minutes"] / _MONTH_MINUTES + mean_gap * one,
        "buyer_months": (_end_of_closed(days) * _PLAIN["buyers"] - _PLAIN["first_days"]) / MONTH_DAYS + one,
    }
    return np.array([rows[name] for name in FIGURES])


def shop_age_months(days: TradingDays) -> float:
    return max(_end_of_closed(days) - days.opened, 0) / MONTH_DAYS


def drop_trends(figures: Floats, columns: Mask) -> None:
    """Puts the long run in place of each trend."""
    figures[_TRENDING] = np.where(columns, figures[_LONG_RUN], figures[_TRENDING])


def popularity_weights(days: TradingDays, baskets: float) -> tuple[Doubles, float]:
    """Over the sums: three trends and the long run; and what they give for an item that is in every basket.

    They are scaled by closed days alone, so today's baskets only raise an item.
    """
    today, long_run = days.baskets_today(), 0.25 / (baskets - days.baskets_today() + _FEW_BASKETS)
    weights, most = long_run * _UNIT["baskets"], long_run * baskets
    for name in _POPULAR_TRENDS:
        closed, rise = days.baskets_closed(TRENDS[name]), 2 ** (1 / TRENDS[name])
        weights = weights + (_UNIT[name] + rise * _UNIT["today"]) / (closed + _FEW_BASKETS)
        most += (closed + rise * today) / (closed + _FEW_BASKETS)
    return weights, max(most, 1e-9)


def _end_of_closed(days: TradingDays) -> int:
    return next(iter(days.closed), days.today or 0) + 1
