"""One default model on one split: every strategy, and each way in which a shop asks."""

import random

import numpy as np

from benchmarks.accuracy.data import MIN_HISTORY, K
from nextbasket.customers.baskets import DAY_US
from nextbasket.customers.statistics import Statistics
from nextbasket.model.bundle import Bundle
from nextbasket.scoring.query import STRATEGIES, Query
from nextbasket_training.backtest.predictions import Contender, Predictions, asking, predict
from nextbasket_training.backtest.results import calibration_of, lead_of
from nextbasket_training.backtest.splits import Split
from nextbasket_training.metrics import hit_matrix, ndcg
from nextbasket_training.timeline import Event


def lead(split: Split, bundle: Bundle) -> dict[str, float]:
    contenders = {"default": asking(bundle, None, K), "frequency": asking(bundle, "frequency", K)}
    predictions = predict(split, contenders, MIN_HISTORY)
    ours, theirs = (ndcg(predictions.hits(name, K), predictions.sizes) for name in contenders)
    difference = lead_of(ours - theirs, [event.user_id for event in predictions.events])
    return {
        "baskets": len(ours),
        "default": ours.mean(),
        "frequency": theirs.mean(),
        "± of the lead": difference.high - difference.mean,
    }


def every_use(split: Split, bundle: Bundle) -> dict[str, float]:
    def visit(strategy: str = "learned", **fixed: object) -> Contender:
        return Contender(
            bundle, lambda event, _: Query(event.basket.timestamp_us, strategy=strategy, **{"k": K} | fixed)
        )

    def with_half(field: str) -> Contender:
        return Contender(bundle, lambda event, _: Query(event.basket.timestamp_us, K, **{field: _halves(event)[0]}))

    def weekly(event: Event, past: Statistics) -> Query:
        """As on the Monday before the visit, or just after the user's previous basket if that was later."""
        day = event.basket.timestamp_us // DAY_US
        return Query(max((day - (day + 3) % 7) * DAY_US, int(past.habits.last_us)), K)

    contenders = {name: visit(name) for name in STRATEGIES} | {
        "unknown time": Contender(bundle, weekly),
        "new": visit(mode="new"),
        "new, popular": visit("popular", mode="new"),
        "cart": with_half("cart"),
        "cart only excluded": with_half("exclude"),
        "auto": visit(k=None),
    }
    predictions = predict(split, contenders)
    scored, sizes, events = predictions.earlier >= MIN_HISTORY, predictions.sizes, predictions.events
    values = {name: ndcg(predictions.hits(name, K), sizes) for name in (*STRATEGIES, "unknown time")}
    figures = {name: value[scored].mean() for name, value in values.items()} | {"baskets": scored.sum()}
    for name in ("learned", "popular") if not scored.all() else ():
        figures[f"0 to 2 baskets, {name}"] = values[name][~scored].mean()
    new = [event.basket.items.keys() - repeats for event, repeats in zip(events, predictions.repeats, strict=True)]
    hidden = [_halves(event)[1] if len(event.basket.items) > 1 else () for event in events]
    for name, truths in (("new", new), ("new, popular", new), ("cart", hidden), ("cart only excluded", hidden)):
        wanted = np.array([len(truth) for truth in truths])
        figures[name] = ndcg(hit_matrix(predictions.item_ids(name), truths, K), wanted)[scored & (wanted > 0)].mean()
    lists = [items for items, counted in zip(predictions.lists["learned"], scored, strict=True) if counted]
    figures["calibration error"] = calibration_of(lists, predictions.hits("learned", K)[scored]).expected_error
    return figures | {
        "F1, k=auto": _f1(predictions, "auto")[scored].mean(),
        "F1, k=10": _f1(predictions, "learned")[scored].mean(),
    }


def _halves(event: Event) -> tuple[tuple[str, ...], tuple[str, ...]]:
    items = sorted(event.basket.items)
    random.Random(event.basket.basket_id).shuffle(items)
    return tuple(items[: len(items) // 2]), tuple(items[len(items) // 2 :])


def _f1(predictions: Predictions, name: str) -> np.ndarray:
    lengths = np.array([len(items) for items in predictions.lists[name]])
    return 2 * predictions.hits(name, 100).sum(axis=1) / (lengths + predictions.sizes)
