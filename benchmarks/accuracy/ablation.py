"""What each group of signals adds: the blend is trained again without it, on the same candidates."""

from collections.abc import Sequence

import numpy as np
import torch

from benchmarks.accuracy.data import MIN_HISTORY
from nextbasket.scoring.signals import ALL_SIGNALS
from nextbasket_training.backtest.splits import Split
from nextbasket_training.blend.examples import Example
from nextbasket_training.blend.fitting import fit_blend, hits_of
from nextbasket_training.blend.model import MATCHES
from nextbasket_training.collection import Collector
from nextbasket_training.metrics import ndcg
from nextbasket_training.pipeline import Material
from nextbasket_training.progress import SILENT
from nextbasket_training.timeline import Periods

# A signal belongs to a group if its name holds one of these.
GROUPS = {
    "PRMNBR": ("network", "correlation"),
    "EMPG": ("empg",),
    "timing": ("days", "hour", "weekday", "this_week"),
    "trends": ("trend",),
    "categories and names": ("category", "name"),
    "taste and neighbours": ("taste", "neighbours"),
}
_NAMES = (*ALL_SIGNALS.per_candidate, *MATCHES)


def without_each(split: Split, material: Material) -> dict[str, float]:
    collector = Collector(
        [*split.history, *split.future], Periods(0, len(split.history)), material.network, SILENT, lag=0
    )
    tests = collector.held_out(MIN_HISTORY).examples(material.settings.empg_threshold)

    def score(words: Sequence[str], seed: int = 0) -> float:
        examples, checks, asked = (_blinded(each, words) for each in (material.examples, material.validation, tests))
        blend = fit_blend(ALL_SIGNALS, examples + checks, checks, seed, torch.device("cpu"), SILENT)
        return float(ndcg(hits_of(blend, asked), np.array([example.size for example in asked])).mean())

    return {"another seed": score((), seed=1)} | {f"without {name}": score(words) for name, words in GROUPS.items()}


def _blinded(examples: Sequence[Example], words: Sequence[str]) -> list[Example]:
    rows, columns = (
        [any(word in name for word in words) for name in names] for names in (_NAMES, ALL_SIGNALS.per_visit)
    )
    own, trend, share, expected = map(_NAMES.index, ("baskets_12", "trend_4", "share", "expected"))
    blinded = []
    for example in examples:
        values = example.signals.copy()
        if rows[trend]:  # `expected` shrinks toward the trend, and gets the long-run share in its place
            bought, now, ever = np.expm1(values[:, [own, trend, share]].T, dtype=np.float32) * [[0.02], [4e-6], [4e-6]]
            values[:, expected] += np.log((bought + ever + 1e-9) / (bought + now + 1e-9))
        values[:, rows] = 0
        blinded.append(example._replace(signals=values, visit=np.where(columns, np.float32(0), example.visit)))
    return blinded
