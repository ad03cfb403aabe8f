"""How well a blend ranks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nextbasket.arrays import Floats, Indices, Mask
from nextbasket.scoring.ranking import MAX_BATCH, ranked
from nextbasket_training.blend.examples import Batch, Example, batch_of
from nextbasket_training.blend.model import Blend
from nextbasket_training.metrics import ideal_dcg

K = 10
POINTWISE_WEIGHT = 0.2


class Validated(NamedTuple):
    losses: Floats  # (baskets,)
    hits: Mask  # (baskets, K)


def ranking_loss(ranks: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy within each list and per candidate, by basket. A purchase weighs what it is worth to NDCG."""
    worth = torch.tensor(1 / ideal_dcg(batch.sizes, K), dtype=torch.float32, device=ranks.device)[batch.owner]
    mass = ranks.new_zeros(len(batch.sizes)).index_add(0, batch.owner, batch.weight * ranks.clamp(max=30).exp())
    listwise = (mass + 1e-12).log()[batch.owner] - ranks
    pointwise = functional.binary_cross_entropy_with_logits(ranks, batch.bought, batch.weight, reduction="none")
    losses = worth * (batch.bought * listwise + POINTWISE_WEIGHT * pointwise)
    return torch.zeros_like(mass).index_add(0, batch.owner, losses)


@torch.no_grad()
def best_first(blend: Blend, examples: Sequence[Example]) -> Iterator[tuple[Batch, Tensor, list[Indices]]]:
    blend.eval()
    for start in range(0, len(examples), MAX_BATCH):
        batch = batch_of(examples[start : start + MAX_BATCH], blend.last.device)
        ranks, owner = blend.rank(batch.signals, batch.visits, batch.owner), batch.owner.cpu().numpy()
        yield batch, ranks, ranked(ranks.exp().cpu().numpy(), owner, np.ones(len(owner), bool), len(batch.sizes))


def validate(blend: Blend, examples: Sequence[Example]) -> Validated:
    losses, hits = [], []
    for batch, ranks, orders in best_first(blend, examples):
        losses.append(ranking_loss(ranks, batch).cpu().numpy())
        bought = batch.bought.cpu().numpy()
        hits += [np.pad(bought[order[:K]], (0, K - len(order[:K]))) for order in orders]
    return Validated(np.concatenate(losses), np.array(hits, bool))
