"""Ranking metrics, one value a basket."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import stdtrit

from nextbasket.arrays import Doubles, Integers, Mask
from nextbasket.model.manifest import Scores

METRICS = ("recall", "precision", "f1", "ndcg", "hit_rate", "mrr", "map")


def hit_matrix(lists: Sequence[Sequence[str]], truths: Sequence[Collection[str]], k: int) -> Mask:
    hits = np.zeros((len(lists), k), bool)
    for row, (items, truth) in enumerate(zip(lists, truths, strict=True)):
        hits[row, : len(items)] = [item in truth for item in items[:k]]
    return hits


def ideal_dcg(sizes: Integers, k: int) -> Doubles:
    ideal: Doubles = np.cumsum(1 / np.log2(np.arange(2, k + 2)))[np.clip(sizes, 1, k) - 1]
    return ideal


def ndcg(hits: Mask, sizes: Integers) -> Doubles:
    """`hits` has shape (baskets, k). Sizes count every item of a basket, also those that no model could know."""
    k = hits.shape[1]
    values: Doubles = hits @ (1 / np.log2(np.arange(2, k + 2))) / ideal_dcg(sizes, k)
    return values


def basket_metrics(hits: Mask, sizes: Integers) -> dict[str, Doubles]:
    k = hits.shape[1]
    found, ranks = hits.sum(axis=1), np.arange(1, k + 1)
    values = (
        found / sizes,
        found / k,
        2 * found / (k + sizes),
        ndcg(hits, sizes),
        (found > 0).astype(float),
        (hits / ranks).max(axis=1),
        (hits * hits.cumsum(axis=1) / ranks).sum(axis=1) / np.minimum(sizes, k),
    )
    return dict(zip(METRICS, values, strict=True))


def mean_scores(hits: Mask, sizes: Integers) -> Scores:
    values = basket_metrics(hits, sizes)
    return Scores(*(round(float(values[name].mean()), 4) for name in ("ndcg", "recall", "precision")))


def mean_with_margin(values: Doubles, user_ids: Sequence[str]) -> tuple[float, float]:
    """The mean and the half-width of its 95% interval. A user's baskets count as one cluster."""
    _, users = np.unique(np.array(user_ids, dtype=np.dtypes.StringDType()), return_inverse=True)
    clusters = np.bincount(users, values - values.mean())
    if len(clusters) < 2:
        return float(values.mean()), 1.0  # every metric lies between 0 and 1
    error = np.sqrt((clusters**2).sum() * len(clusters) / (len(clusters) - 1)) / len(values)
    return float(values.mean()), float(stdtrit(len(clusters) - 1, 0.975) * error)
