"""A backtest's figures. The structs are the layout of `nextbasket evaluate --json`."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
import numpy as np

from nextbasket.arrays import Doubles, Integers, Mask
from nextbasket.customers.baskets import to_datetime
from nextbasket.model.manifest import Manifest
from nextbasket.scoring.query import Recommendation
from nextbasket_training.backtest.calibration import Calibration, binned
from nextbasket_training.backtest.forecasts import ForecastResults
from nextbasket_training.backtest.predictions import Predictions
from nextbasket_training.backtest.splits import Split
from nextbasket_training.metrics import basket_metrics, hit_matrix, mean_with_margin, ndcg
from nextbasket_training.timeline import Event

BASELINE = "frequency"
HISTORY_LENGTHS = {"0": (0, 0), "1-2": (1, 2), "3-9": (3, 9), "10-29": (10, 29), "30+": (30, np.inf)}
CALIBRATION_K = 10


class Lead(msgspec.Struct):
    """Over `frequency` on the same baskets, with its 95% interval."""

    mean: float
    low: float
    high: float


class AtK(msgspec.Struct):
    metrics: dict[str, float]
    lead: dict[str, Lead]
    repeat_recall: float | None  # of the items that the user had bought before; None where no basket holds one
    new_recall: float | None
    ndcg_by_history: dict[str, float]  # by the number of earlier baskets, whatever `min_history`
    coverage: float  # the share of the items ever sold that some list held


class Period(msgspec.Struct):
    first: datetime
    last: datetime
    baskets: int


class Results(msgspec.Struct):
    split: str
    history: Period  # that the model learned from
    future: Period  # that it predicted
    min_history: int
    baskets: int
    users: int
    items_per_basket: float
    baskets_by_history: dict[str, int]
    default_strategy: str
    strategies: dict[str, dict[int, AtK]]
    calibration: Calibration  # of `learned`, over the top 10
    forecast: ForecastResults | None  # None unless the split is by time


def results_of(
    predictions: Predictions,
    manifest: Manifest,
    split: Split,
    ks: Sequence[int],
    min_history: int,
    forecast: ForecastResults | None = None,
) -> Results:
    earlier, sizes = predictions.earlier, predictions.sizes
    scored = np.flatnonzero(earlier >= min_history)
    user_ids = [predictions.events[n].user_id for n in scored]
    groups = {name: (low <= earlier) & (earlier <= high) for name, (low, high) in HISTORY_LENGTHS.items()}
    groups = {name: members for name, members in groups.items() if members.any()}
    repeats = np.array([len(predictions.repeats[n]) for n in scored])
    most = max(*ks, CALIBRATION_K)
    all_hits = {name: predictions.hits(name, most) for name in predictions.lists}

    def at(name: str, k: int) -> AtK:
        hits, item_ids = all_hits[name][:, :k], [[i.item_id for i in predictions.lists[name][n][:k]] for n in scored]
        ours = basket_metrics(hits[scored], sizes[scored])
        theirs = basket_metrics(all_hits[BASELINE][scored, :k], sizes[scored])
        repeat_hits = hit_matrix(item_ids, [predictions.repeats[n] for n in scored], k).sum(axis=1)
        return AtK(
            metrics={metric: float(values.mean()) for metric, values in ours.items()},
            lead={metric: lead_of(ours[metric] - theirs[metric], user_ids) for metric in ours},
            repeat_recall=_recall(repeat_hits, repeats),
            new_recall=_recall(hits[scored].sum(axis=1) - repeat_hits, sizes[scored] - repeats),
            ndcg_by_history={group: float(ndcg(hits[rows], sizes[rows]).mean()) for group, rows in groups.items()},
            coverage=min(len({item for items in item_ids for item in items}) / manifest.data.items, 1),
        )

    return Results(
        split=split.description,
        history=_period(split.history),
        future=_period(split.future),
        min_history=min_history,
        baskets=len(scored),
        users=len(set(user_ids)),
        items_per_basket=float(sizes[scored].mean()),
        baskets_by_history={name: int(members.sum()) for name, members in groups.items()},
        default_strategy=manifest.default_strategy,
        strategies={name: {k: at(name, k) for k in ks} for name in predictions.lists},
        calibration=calibration_of([predictions.lists["learned"][n] for n in scored], all_hits["learned"][scored]),
        forecast=forecast,
    )


def lead_of(differences: Doubles, user_ids: Sequence[str]) -> Lead:
    mean, margin = mean_with_margin(differences, user_ids)
    return Lead(mean, mean - margin, mean + margin)


def calibration_of(lists: Sequence[Sequence[Recommendation]], hits: Mask) -> Calibration:
    pairs = [
        pair for items, row in zip(lists, hits, strict=True) for pair in zip(items[:CALIBRATION_K], row, strict=False)
    ]
    return binned(np.array([item.score for item, _ in pairs]), np.array([hit for _, hit in pairs]))


def _recall(found: Integers, sizes: Integers) -> float | None:
    return float((found[sizes > 0] / sizes[sizes > 0]).mean()) if sizes.any() else None


def _period(events: Sequence[Event]) -> Period:
    return Period(to_datetime(events[0].basket.timestamp_us), to_datetime(events[-1].basket.timestamp_us), len(events))
