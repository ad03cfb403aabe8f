"""What the blend learns from: each basket's candidates and signals, as the service would have had them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextbasket.customers.statistics import Array
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.empg import MONTH_SECONDS
from nextbasket.scoring.signals import SIGNALS, VISIT_SIGNALS, signals
from nextbasket.shop.figures import FIGURES, SHARES
from nextbasket.shop.shop import Shop
from nextbasket_training.blend.model import MATCHES, Matches

# Most candidates are unlikely. A part of those that were not bought is kept, and weighs more.
_LEAST_KEPT = 0.2
_STRANGER_SHARE = 0.03
_EXPECTED, _COMPANIONS = SIGNALS.index("expected"), SIGNALS.index("cart_companions")
_BY_HOUR = [(*SIGNALS, *MATCHES).index(name) for name in ("same_hour", "item_hour")]
_VISIT_BY_HOUR = [VISIT_SIGNALS.index(name) for name in ("mean_same_hour", "hour_cos", "hour_sin")]
_BUYERS, _REPEATS = FIGURES.index("buyers"), FIGURES.index("repeats")


class Example(NamedTuple):
    signals: Array  # (candidates, SIGNALS + MATCHES), in half precision
    bought: Array
    weight: Array
    visit: Array
    size: int  # of the basket, less the cart


class Batch(NamedTuple):
    signals: Tensor
    visits: Tensor
    owner: Tensor
    bought: Tensor
    weight: Tensor
    sizes: Array


@dataclass(frozen=True)
class ExampleMaker:
    shop: Shop
    matches: Matches
    empg_threshold: float
    dates_only: bool  # the hour is then no signal, and in service would be far from all that the blend has seen

    def examples(
        self, candidates: Candidates, truths: Sequence[Sequence[str]], training: np.random.Generator | None = None
    ) -> list[Example]:
        stride = len(self.shop.items)
        true_cells = np.concatenate([n * stride + self.shop.items.known(truth) for n, truth in enumerate(truths)])
        bought = np.isin(candidates.owner * stride + candidates.rows, true_cells, kind="sort")
        if training:
            _make_strangers(candidates, training.random(len(truths)) < _STRANGER_SHARE, len(self.matches.items) - 1)
        values, visits = signals(candidates, self.empg_threshold)
        chance = np.ones(len(bought), np.float32)
        if training:
            likely = 15e-6 * np.exp(values[_EXPECTED]) + values[_COMPANIONS] / 4
            chance[~bought] = np.clip(likely, _LEAST_KEPT, 1)[~bought]
        kept = np.flatnonzero(candidates.eligible & (not training or training.random(len(chance)) < chance))
        kept = kept[np.argsort(candidates.owner[kept], kind="stable")]
        owner, bought, weight = candidates.owner[kept], bought[kept], 1 / chance[kept]
        inputs = visits, candidates.state, candidates.taste, owner, candidates.item_index[kept]
        matches = self.matches(*map(torch.from_numpy, inputs))
        halves = torch.cat([torch.from_numpy(values.T[kept]), matches.T], dim=1).half().numpy()
        if self.dates_only:
            halves[:, _BY_HOUR], visits[:, _VISIT_BY_HOUR] = 0, 0  # the blend ignores an input that never varied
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


def _make_strangers(candidates: Candidates, chosen: Array, unknown: int) -> None:
    """Makes these users the only buyers of what they buy again, and the model ignorant of it.

    A new product looks so in service. A shop whose range never changed would otherwise teach that rare means noise.
    """
    own = np.flatnonzero(chosen[candidates.owner[: len(candidates.bought)]] & (candidates.bought["count"] > 1))
    rows, figures = candidates.bought[own], candidates.figures[:, own]
    figures[SHARES] *= np.minimum(rows["count"] / (figures[_BUYERS] + figures[_REPEATS] - 1), 1)
    span = (rows["last_s"] - rows["first_s"]) / MONTH_SECONDS
    age = (candidates.at_s[candidates.owner[own]] - rows["first_s"]) / MONTH_SECONDS
    gap = figures[FIGURES.index("span_months")] / figures[_REPEATS]
    figures[_BUYERS:] = np.broadcast_arrays(1, 1, rows["count"], span + gap, age + 1)
    candidates.figures[:, own], candidates.item_index[own] = figures, unknown
    candidates.terms[:, own] = candidates.category[own] = candidates.word_weights[own] = 0
