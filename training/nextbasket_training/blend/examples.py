"""What the blend learns from: each basket's candidates and signals, as the service would have had them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextbasket.arrays import Floats, Halves, Integers, Mask
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.empg import MONTH_SECONDS
from nextbasket.scoring.signals import SignalNames, Signals
from nextbasket.shop.figures import FIGURES, SHARES
from nextbasket_training.blend.model import MATCHES, Matches

# Most candidates are unlikely. A part of those that were not bought is kept, and weighs more.
_LEAST_KEPT = 0.2
_STRANGER_SHARE = 0.03
_BY_HOUR = ("same_hour", "item_hour", "mean_same_hour", "hour_cos", "hour_sin")


class Example(NamedTuple):
    signals: Halves  # (candidates, the signals per candidate and MATCHES)
    bought: Mask
    weight: Floats
    visit: Floats
    size: int  # of the basket, less the cart

    def narrowed(self, names: SignalNames, kept: SignalNames) -> "Example":
        """With only some of the signals that it was made with."""
        columns = np.isin(names.per_candidate + MATCHES, kept.per_candidate + MATCHES)
        return self._replace(
            signals=self.signals[:, columns], visit=self.visit[np.isin(names.per_visit, kept.per_visit)]
        )


class Batch(NamedTuple):
    signals: Tensor
    visits: Tensor
    owner: Tensor
    bought: Tensor
    weight: Tensor
    sizes: Integers


@dataclass(frozen=True)
class ExampleMaker:
    names: SignalNames
    matches: Matches
    dates_only: bool  # the orders have no times of day, so the blend must learn to ignore the hour

    def examples(
        self, candidates: Candidates, truths: Sequence[Sequence[str]], sampling: np.random.Generator | None = None
    ) -> list[Example]:
        items = candidates.shop.items
        signals = Signals(candidates, empg_threshold=0)  # no signal that is trained on reads the threshold
        true_cells = np.concatenate([n * len(items) + items.known(truth) for n, truth in enumerate(truths)])
        bought = np.isin(candidates.owner * len(items) + candidates.item_rows, true_cells, kind="sort")
        values, visits = signals.scaled(self.names.per_candidate), signals.scaled(self.names.per_visit).T.copy()
        chance = np.ones(len(bought), np.float32)
        if sampling:
            expected, companions = signals.scaled(("expected", "cart_companions"))
            chance[~bought] = np.clip(15e-6 * np.exp(expected) + companions / 4, _LEAST_KEPT, 1)[~bought]
        kept = np.flatnonzero(candidates.eligible & (not sampling or sampling.random(len(chance)) < chance))
        kept = kept[np.argsort(candidates.owner[kept], kind="stable")]
        owner, bought, weight = candidates.owner[kept], bought[kept], np.reciprocal(chance[kept])
        inputs = visits, candidates.state, candidates.taste, owner, candidates.item_index[kept]
        matches = self.matches(*map(torch.from_numpy, inputs))
        halves = torch.cat([torch.from_numpy(values.T[kept]), matches.T], dim=1).half().numpy()
        if self.dates_only:  # the blend ignores an input that never varied
            halves[:, [name in _BY_HOUR for name in self.names.per_candidate + MATCHES]] = 0
            visits[:, [name in _BY_HOUR for name in self.names.per_visit]] = 0
        parts = (slice(*bounds) for bounds in pairwise(np.searchsorted(owner, np.arange(len(truths) + 1))))
        return [
            Example(halves[part], bought[part], weight[part], visit, len(truth))
            for part, visit, truth in zip(parts, visits, truths, strict=True)
        ]


def batch_of(examples: Sequence[Example], device: torch.device) -> Batch:
    values, bought, weight, visits, sizes = zip(*examples, strict=True)
    owner = np.repeat(np.arange(len(examples)), [len(part) for part in bought])
    arrays = np.concatenate(values), np.array(visits), owner, np.concatenate(bought), np.concatenate(weight)
    halves, visit_rows, owners, truths, weights = (torch.from_numpy(array).to(device) for array in arrays)
    return Batch(halves.float().T, visit_rows, owners, truths.float(), weights, np.array(sizes))


def with_strangers(candidates: Candidates, rng: np.random.Generator) -> Candidates:
    """For a few customers, disguises the items that they buy again as new products. Works in place.

    Such an item has no other buyer, and the network does not know it. Without these examples, a shop whose range never
    changed would teach the blend that rare items are noise.
    """
    chosen = rng.random(len(candidates.queries)) < _STRANGER_SHARE
    own = np.flatnonzero(chosen[candidates.buyer] & (candidates.bought["count"] > 1))
    rows, figures = candidates.bought[own], candidates.figures[:, own]
    named = dict(zip(FIGURES, figures, strict=True))
    figures[SHARES] *= np.minimum(rows["count"] / (named["buyers"] + named["repeats"] - 1), 1)
    span = (rows["last_s"] - rows["first_s"]) / MONTH_SECONDS
    age = (candidates.at_s[candidates.owner[own]] - rows["first_s"]) / MONTH_SECONDS
    named["span_months"][:] = span + named["span_months"] / named["repeats"]
    named["buyers"][:], named["returners"][:], named["repeats"][:] = 1, 1, rows["count"]
    named["buyer_months"][:] = age + 1
    candidates.figures[:, own], candidates.terms[own] = figures, 0
    candidates.bundle_index[own] = candidates.vocabulary.unknown
    return candidates
