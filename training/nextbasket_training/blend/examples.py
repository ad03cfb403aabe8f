"""What the blend learns from: each basket's candidates and signals, as the service would have had them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextbasket.core.candidates import Candidates
from nextbasket.core.shop import Shop
from nextbasket.core.signals import signals, visit_signals
from nextbasket.core.statistics import Array

# Most candidates are unlikely. A part of those that were not bought is kept, and weighs more.
_LEAST_KEPT = 0.2


class Example(NamedTuple):
    signals: Array  # (candidates, SIGNALS), in half precision
    network: Array  # logits
    bought: Array
    weight: Array
    visit: Array
    has_state: Array
    size: int  # of the basket, less the cart


class Batch(NamedTuple):
    inputs: tuple[Tensor, Tensor, Tensor, Tensor, Tensor]  # of `Blend.rank`
    bought: Tensor
    weight: Tensor
    sizes: Array

    @property
    def owner(self) -> Tensor:
        return self.inputs[3]


@dataclass(frozen=True)
class ExampleMaker:
    shop: Shop
    output_table: Array
    categories: int
    empg_threshold: float

    def examples(
        self, candidates: Candidates, truths: Sequence[Sequence[str]], thin: np.random.Generator | None = None
    ) -> list[Example]:
        values, visits = signals(candidates, self.categories, self.empg_threshold), visit_signals(candidates)
        stride = len(self.shop.items)
        true_cells = np.concatenate([n * stride + self.shop.items.known(truth) for n, truth in enumerate(truths)])
        bought = np.isin(candidates.owner * stride + candidates.rows, true_cells, kind="sort")
        chance = np.ones(len(bought), np.float32)
        if thin is not None:
            own_share = np.expm1(values[1]) / (50 * np.minimum(candidates.habits[candidates.owner, 0] + 1, 17))
            likely = 10 * own_share + 25 * candidates.figures[1:3].max(axis=0) + 5 * candidates.cart[0]
            chance[~bought] = np.clip(likely, _LEAST_KEPT, 1)[~bought]
        kept = np.flatnonzero(candidates.eligible & (thin is None or thin.random(len(chance)) < chance))
        kept = kept[np.argsort(candidates.owner[kept], kind="stable")]
        owner, bought, weight = candidates.owner[kept], bought[kept], 1 / chance[kept]
        halves = torch.from_numpy(values.T[kept]).half().numpy()
        logits = np.einsum("ij,ij->i", self.output_table[candidates.item_index[kept]], candidates.state[owner])
        parts = (slice(*bounds) for bounds in pairwise(np.searchsorted(owner, np.arange(len(truths) + 1))))
        return [
            Example(halves[part], logits[part], bought[part], weight[part], visit, state[-1:], len(truth))
            for part, visit, state, truth in zip(parts, visits, candidates.state, truths, strict=True)
        ]


def batch_of(examples: Sequence[Example], device: torch.device) -> Batch:
    values, network, bought, weight, visits, states, sizes = zip(*examples, strict=True)
    owner = np.repeat(np.arange(len(examples)), [len(part) for part in bought])

    def tensor(array: Array) -> Tensor:
        return torch.from_numpy(array).to(device)

    inputs = (
        tensor(np.concatenate(values)).float().T,
        tensor(np.array(visits)),
        tensor(np.array(states)),
        tensor(owner),
        tensor(np.concatenate(network)[:, None]),
    )
    return Batch(inputs, tensor(np.concatenate(bought)).float(), tensor(np.concatenate(weight)), np.array(sizes))
