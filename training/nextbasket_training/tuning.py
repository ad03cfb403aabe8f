"""Chooses the EMPG threshold and the weights of the rates on validation baskets, and scores the formula strategies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import msgspec
import numpy as np

from nextbasket.arrays import Integers, Mask
from nextbasket.model.manifest import ModelSettings
from nextbasket.scoring.query import Strategy
from nextbasket.scoring.strategies import Parts, formula_scores
from nextbasket_training.metrics import ndcg

THRESHOLDS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 7.0)
WEIGHTS = (0.001, 0.003, 0.01, 0.02, 0.03, 0.05, 0.1, 0.3, 1.0, 3.0)
K = 10
MOST_CANDIDATES = 1_500  # every row is as wide as the widest, and a shop's walk-in customer has bought everything


@dataclass(frozen=True)
class FormulaTable:
    """Validation baskets side by side: every array has shape (baskets, most candidates)."""

    parts: Parts
    bought: Mask
    sizes: Integers  # (baskets,)

    def hits(self, strategy: Strategy, settings: ModelSettings, k: int = K) -> Mask:
        scores = formula_scores(strategy, self.parts, settings)
        best = np.argpartition(-scores, k - 1, axis=1)[:, :k]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1)
        return np.take_along_axis(self.bought, np.take_along_axis(best, order, axis=1), axis=1)

    def ndcg(self, strategy: Strategy, settings: ModelSettings) -> float:
        return float(ndcg(self.hits(strategy, settings), self.sizes).mean())


def formula_table(rows: list[tuple[Parts, Mask, int]]) -> FormulaTable:
    rows = [_strongest(*row) for row in rows]
    width = max(K, *(len(bought) for _, bought, _ in rows))
    parts, truth = np.zeros((len(Parts._fields), len(rows), width), np.float32), np.zeros((len(rows), width), bool)
    for n, (row, bought, _) in enumerate(rows):
        parts[:, n, : len(bought)], truth[n, : len(bought)] = row, bought
    return FormulaTable(Parts(*parts), truth, np.array([size for _, _, size in rows]))


def tuned(settings: ModelSettings, table: FormulaTable, live_weights: Sequence[float] = (0, 0.3, 1)) -> ModelSettings:
    replace = msgspec.structs.replace
    trials = (
        replace(settings, empg_threshold=c, empg_weight=w, live_weight=0) for c, w in product(THRESHOLDS, WEIGHTS)
    )
    settings = max(trials, key=lambda trial: table.ndcg("hybrid", trial))
    trials = (replace(settings, empg_weight=w, live_weight=v) for v, w in product(live_weights, WEIGHTS))
    settings = max(trials, key=lambda trial: table.ndcg("hybrid", trial))
    return max((replace(settings, mpg_weight=w) for w in WEIGHTS), key=lambda trial: table.ndcg("hybrid_mpg", trial))


def _strongest(parts: Parts, bought: Mask, size: int) -> tuple[Parts, Mask, int]:
    if len(bought) <= MOST_CANDIDATES:
        return parts, bought, size
    kept = np.argsort(-(parts.network + parts.share_of_own_baskets + parts.popularity))[:MOST_CANDIDATES]
    return Parts(*(part[kept] for part in parts)), bought[kept], size
