"""What each group of signals adds: the blend is trained again without it, on the same candidates."""

from collections.abc import Sequence

import numpy as np
import torch

from nextbasket.scoring.signals import SignalNames
from nextbasket_training.backtest.splits import Split
from nextbasket_training.blend.examples import Example
from nextbasket_training.blend.fitting import fit_blend, refined
from nextbasket_training.blend.model import MATCHES
from nextbasket_training.blend.validation import validate
from nextbasket_training.collection import Collector
from nextbasket_training.metrics import ndcg
from nextbasket_training.pipeline import Material
from nextbasket_training.progress import SILENT
from nextbasket_training.timeline import Periods

# A signal belongs to a group if its name holds one of these.
GROUPS = {
    "PRMNBR": ("network", "correlation"),
    "timing": ("days", "hour", "weekday", "this_week"),
    "trends": ("trend", "returning"),
    "categories and names": ("category", "name"),
    "taste and neighbours": ("taste", "neighbours"),
    "prices": ("price",),
    "locations": ("here",),
    "transitions": ("follows",),
}
_CPU = torch.device("cpu")


def without_each(split: Split, material: Material, min_history: int, groups: Sequence[str]) -> dict[str, float]:
    events, names = [*split.history, *split.future], material.signals
    collector = Collector(events, Periods(0, len(split.history)), material.network, names, SILENT, lag=0)
    tests = collector.held_out(min_history).examples

    def score(words: Sequence[str], seed: int = 0) -> float:
        examples, checks, asked = (
            _blinded(each, names, words) for each in (material.examples, material.validation, tests)
        )
        blend = refined(fit_blend(names, examples, checks, seed, _CPU, SILENT), examples + checks, seed, _CPU)
        return float(ndcg(validate(blend, asked).hits, np.array([example.size for example in asked])).mean())

    present = [name for name in groups if any(_among(names.per_candidate, GROUPS[name]))]
    return {"another seed": score((), seed=1)} | {f"without {name}": score(GROUPS[name]) for name in present}


def _among(names: Sequence[str], words: Sequence[str]) -> list[bool]:
    return [any(word in name for word in words) for name in names]


def _blinded(examples: Sequence[Example], names: SignalNames, words: Sequence[str]) -> list[Example]:
    inputs = names.per_candidate + MATCHES
    rows, columns = _among(inputs, words), _among(names.per_visit, words)
    own, trend, share, expected = map(inputs.index, ("baskets_12", "trend_4", "share", "expected"))
    blinded = []
    for example in examples:
        values = example.signals.copy()
        if rows[trend]:  # `expected` shrinks toward the trend, and gets the long-run share in its place
            bought, now, ever = np.expm1(values[:, [own, trend, share]].T, dtype=np.float32) * [[0.02], [4e-6], [4e-6]]
            values[:, expected] += np.log((bought + ever + 1e-9) / (bought + now + 1e-9))
        values[:, rows] = 0
        blinded.append(example._replace(signals=values, visit=np.where(columns, np.float32(0), example.visit)))
    return blinded
