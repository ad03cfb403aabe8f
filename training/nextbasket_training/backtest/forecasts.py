"""Backtests the timing model beside simple rules. The structs are `forecast` in `nextbasket evaluate --json`.

Every customer is asked about once, as of the future's first midnight, and nothing is revealed meanwhile.
"""

from datetime import datetime
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from nextbasket.arrays import Doubles, Floats, Keys, Mask
from nextbasket.customers.baskets import DAY_SECONDS, DAY_US, SECOND_US, to_datetime
from nextbasket.customers.profile import HABITS, joined, pack
from nextbasket.customers.statistics import FADING, Statistics, faded_sums, item_keys
from nextbasket.limits import MAX_K
from nextbasket.model.bundle import Bundle
from nextbasket.model.recommender import Recommender
from nextbasket.model.timing import TimingModel
from nextbasket.scoring.query import Query, forecast_of
from nextbasket.scoring.request import Request
from nextbasket.shop.shop import Shop
from nextbasket_training.backtest.calibration import Calibration, binned
from nextbasket_training.backtest.splits import Split
from nextbasket_training.replay import Replay
from nextbasket_training.timing.outcomes import Outcomes, pairs

MODEL, RECENT_REPEAT, RECENT, FADING_COUNTS = "timing model", "recent repeat customers", "recent", "fading counts"
LONGEST_DAYS, MOST_CUSTOMERS = 28, 10_000
MAILED_SHARE = 0.2
_ASKED_AT_ONCE = 256


class CustomerScores(msgspec.Struct):
    """Of one way to tell who will order."""

    reach: float  # the share of those who ordered that a mail to its best `mailed` customers would have reached
    auc: float | None  # None where all ordered, or none did
    log_loss: float | None  # None for a rule that gives no probability


class DueErrors(msgspec.Struct):
    """Mean days between the due date and the purchase, over items that had been bought on two visits or more."""

    purchases: int
    model: float
    mean_gap: float  # of the last purchase plus the customer's mean gap


class ForecastResults(msgspec.Struct):
    start: datetime
    days: int
    customers: int  # who had ordered before the start; a sample in a large shop
    ordered: int  # of them, within the days
    expected: float  # how many the model expected to
    mailed: int
    who: dict[str, CustomerScores]
    calibration: Calibration  # of `order_probability`
    repeat_purchases: int
    line_precision: dict[str, float]  # of the best (customer, item) lines, as many as there were repeat purchases
    due: DueErrors | None


class _Asked(NamedTuple):
    numbers: Keys  # as `Outcomes` knows the customers
    statistics: list[Statistics]
    at_s: int
    days: int


def forecast_results(
    bundle: Bundle, split: Split, days: int | None = None, most_customers: int = MOST_CUSTOMERS
) -> ForecastResults | None:
    """None without a timing model, or unless the future follows the history. By default `days` is all that it has."""
    last_us, first_us = split.history[-1].basket.timestamp_us, split.future[0].basket.timestamp_us
    if not (timing := TimingModel.of(bundle)) or first_us <= last_us:
        return None
    at_s = max(first_us // DAY_US * DAY_SECONDS, min(last_us // SECOND_US + 1, first_us // SECOND_US))
    future_days = round((split.future[-1].basket.timestamp_us / SECOND_US - at_s) / DAY_SECONDS + 0.01)
    days = days or min(max(future_days, 1), LONGEST_DAYS)
    outcomes, replay = Outcomes([*split.history, *split.future]), Replay()
    replay.reveal(split.history)
    replay.shop.adopt(bundle.network.items)
    numbers = np.random.default_rng(0).permutation(len(replay.statistics))[:most_customers]
    asked = _Asked(numbers.astype(np.uint64), [replay.statistics[outcomes.user_ids[n]] for n in numbers], at_s, days)

    probabilities, lines, line_scores = _answers(Recommender(bundle, replay.shop), asked)
    ordered, mailed = outcomes.orders.wait_days(asked.numbers, at_s) < days, max(round(MAILED_SHARE * len(numbers)), 1)
    repeat_purchases, line_precision, due = _item_results(asked, outcomes, lines, line_scores, timing, replay.shop)
    return ForecastResults(
        start=to_datetime(at_s * SECOND_US),
        days=days,
        customers=len(numbers),
        ordered=int(ordered.sum()),
        expected=float(probabilities.sum()),
        mailed=mailed,
        who={
            name: _customer_scores(values, ordered, mailed, is_probability=name in (MODEL, FADING_COUNTS))
            for name, values in ({MODEL: probabilities} | _simple_rules(asked)).items()
        },
        calibration=binned(probabilities, ordered),
        repeat_purchases=repeat_purchases,
        line_precision=line_precision,
        due=due,
    )


def _answers(recommender: Recommender, asked: _Asked) -> tuple[Doubles, Keys, Doubles]:
    """Each customer's probability of an order; and the (customer, item) pairs of their lists, with their scores."""
    query = Query(asked.at_s * SECOND_US, MAX_K, mode="repeat", within_days=asked.days, with_forecast=True)
    probabilities, lines, scores = [], [], []
    for start in range(0, len(asked.statistics), _ASKED_AT_ONCE):
        batch = slice(start, start + _ASKED_AT_ONCE)
        answers = recommender.recommend([Request(None, query, *pack(each)) for each in asked.statistics[batch]])
        items = [item for answer in answers for item in answer.items]
        buyers = asked.numbers[batch].repeat([len(answer.items) for answer in answers])
        probabilities += [forecast_of(answer).order_probability for answer in answers]
        lines.append(pairs(buyers, item_keys(item.item_id for item in items)))
        scores += [item.score for item in items]
    return np.array(probabilities), np.concatenate(lines), np.array(scores)


def _simple_rules(asked: _Asked) -> dict[str, Doubles]:
    """What a shop can do with one SQL query."""
    habits = np.array([tuple(each.habits) for each in asked.statistics], HABITS)
    silent_days = (asked.at_s - habits["last_visit_s"]) / DAY_SECONDS
    visits_a_day = habits["visits_30"] * np.exp2(-silent_days / 30) * np.log(2) / 30
    return {
        RECENT_REPEAT: (habits["visits"] > 1) + 1 / (2 + silent_days),
        RECENT: -silent_days,
        FADING_COUNTS: -np.expm1(-visits_a_day * asked.days),
    }


def _customer_scores(values: Doubles, ordered: Mask, mailed: int, is_probability: bool) -> CustomerScores:
    yes, no = int(ordered.sum()), int((~ordered).sum())
    likelihoods = np.where(ordered, values, 1 - values).clip(1e-4, 1)
    ranks = pl.Series(values).rank().to_numpy()
    return CustomerScores(
        reach=_hits(values, ordered, mailed) / max(yes, 1),
        auc=float(ranks[ordered].sum() - yes * (yes + 1) / 2) / (yes * no) if yes and no else None,
        log_loss=float(-np.log(likelihoods).mean()) if is_probability else None,
    )


def _item_results(
    asked: _Asked, outcomes: Outcomes, lines: Keys, scores: Doubles, timing: TimingModel, shop: Shop
) -> tuple[int, dict[str, float], DueErrors | None]:
    rows = joined([each.rows for each in asked.statistics])
    buyers = asked.numbers.repeat([len(each.rows) for each in asked.statistics])
    wait_days = outcomes.purchases.wait_days(pairs(buyers, rows["key"]), asked.at_s)
    silent_days = ((asked.at_s - rows["last_s"].astype(np.int64)) / DAY_SECONDS).astype(np.float32)
    bought = wait_days < asked.days
    count, counts = int(bought.sum()), faded_sums(rows, 0 * silent_days, silent_days)[list(FADING).index("days_120")]
    hits = {
        MODEL: _hits(scores, outcomes.purchases.wait_days(lines, asked.at_s) < asked.days, count),
        FADING_COUNTS: _hits(counts, bought, count),
    }
    due, dated = None, bought & (rows["visits"] > 1)
    if dated.any():
        rows, gap_days = rows[dated], (silent_days + wait_days)[dated]
        cycles = timing.cycles(rows, shop.market.figures(shop.items.find(rows["key"])))
        mean_gap_days = (rows["last_s"] - rows["first_s"]) / DAY_SECONDS / (rows["visits"] - 1)
        due = DueErrors(len(rows), *(float(np.abs(days - gap_days).mean()) for days in (cycles.days, mean_gap_days)))
    return count, {name: found / max(count, 1) for name, found in hits.items()}, due


def _hits(values: Doubles | Floats, happened: Mask, count: int) -> int:
    """Among the `count` greatest values."""
    return int(happened[np.argsort(-values, kind="stable")[:count]].sum())
