"""One default model on one split: every strategy, and each way in which a shop asks."""

import random
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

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


def headline(split: Split, bundle: Bundle, min_history: int) -> dict[str, float]:
    """The default strategy, also with every location or price withheld from a model that learned them."""
    contenders = {"learned": asking(bundle, "learned", K), "new": _visit(bundle, mode="new")}
    if any(event.basket.location for event in split.future):
        contenders["no location"] = _visit(bundle)
    predictions = predict(split, contenders, min_history)
    figures = {name: _ndcg(predictions, name) for name in contenders.keys() - {"new"}}
    if any(event.basket.prices for event in split.future):
        unpriced = Split(*map(_without_prices, (split.history, split.future)), split.description)
        figures["no prices"] = _ndcg(predict(unpriced, {"learned": contenders["learned"]}, min_history), "learned")
    calibration = calibration_of(predictions.lists["learned"], predictions.hits("learned", K))
    return figures | {
        "baskets": len(predictions.events),
        "new": _ndcg_against(predictions, "new", _new_items(predictions)),
        "calibration error": calibration.expected_error,
    }


def other_uses(split: Split, bundle: Bundle, min_history: int) -> dict[str, float]:
    def with_half(field: str) -> Contender:
        return Contender(bundle, lambda event, _: Query(event.basket.timestamp_us, K, **{field: _halves(event)[0]}))

    def weekly(event: Event, past: Statistics) -> Query:
        """As on the Monday before the visit, or just after the user's previous basket if that was later."""
        day = event.basket.timestamp_us // DAY_US
        return Query(max((day - (day + 3) % 7) * DAY_US, int(past.habits.last_us)), K)

    contenders = {name: asking(bundle, name, K) for name in STRATEGIES} | {
        "unknown time": Contender(bundle, weekly),
        "new, popular": _visit(bundle, strategy="popular", mode="new"),
        "cart": with_half("cart"),
        "cart only excluded": with_half("exclude"),
        "auto": _visit(bundle, k=None),
    }
    predictions = predict(split, contenders, min_history)
    hidden = [_halves(event)[1] if len(event.basket.items) > 1 else () for event in predictions.events]
    return {name: _ndcg(predictions, name) for name in (*STRATEGIES, "unknown time")} | {
        "new, popular": _ndcg_against(predictions, "new, popular", _new_items(predictions)),
        **{name: _ndcg_against(predictions, name, hidden) for name in ("cart", "cart only excluded")},
        "F1, k=auto": _f1(predictions, "auto").mean(),
        "F1, k=10": _f1(predictions, "learned").mean(),
    }


def _visit(bundle: Bundle, **fixed: object) -> Contender:
    return Contender(bundle, lambda event, _: Query(event.basket.timestamp_us, **{"k": K} | fixed))


def _without_prices(events: Sequence[Event]) -> list[Event]:
    return [event._replace(basket=replace(event.basket, prices={})) for event in events]


def _new_items(predictions: Predictions) -> list[set[str]]:
    pairs = zip(predictions.events, predictions.repeats, strict=True)
    return [event.basket.items.keys() - repeats for event, repeats in pairs]


def _ndcg(predictions: Predictions, name: str) -> float:
    return ndcg(predictions.hits(name, K), predictions.sizes).mean()


def _ndcg_against(predictions: Predictions, name: str, truths: Sequence[Collection[str]]) -> float:
    wanted = np.array([len(truth) for truth in truths])
    return ndcg(hit_matrix(predictions.item_ids(name), truths, K), wanted)[wanted > 0].mean()


def _halves(event: Event) -> tuple[tuple[str, ...], tuple[str, ...]]:
    items = sorted(event.basket.items)
    random.Random(event.basket.basket_id).shuffle(items)
    return tuple(items[: len(items) // 2]), tuple(items[len(items) // 2 :])


def _f1(predictions: Predictions, name: str) -> np.ndarray:
    lengths = np.array([len(items) for items in predictions.lists[name]])
    return 2 * predictions.hits(name, 100).sum(axis=1) / (lengths + predictions.sizes)
