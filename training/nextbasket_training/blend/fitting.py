"""Trains the blend to rank, and then to be calibrated."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from nextbasket.arrays import Indices, Mask
from nextbasket.model.graph import Graph
from nextbasket.scoring.ranking import MAX_BATCH, ranked
from nextbasket.scoring.signals import SignalNames
from nextbasket.scoring.tables import Tables
from nextbasket_training.blend.examples import Batch, Example, batch_of
from nextbasket_training.blend.model import Blend, ServedBlend
from nextbasket_training.export import Inputs, to_onnx
from nextbasket_training.metrics import ideal_dcg, ndcg
from nextbasket_training.progress import Progress

BATCH_BASKETS, MIN_STEPS = 64, 20
MIN_EPOCHS, MAX_EPOCHS, WANTED_BASKETS = 4, 10, 280_000
LEARNING_RATE, POINTWISE_WEIGHT = 5e-3, 0.2
CALIBRATION_BASKETS, CALIBRATED_RANKS = 12_000, 30
K = 10
_CPU = torch.device("cpu")


def fit_blend(
    names: SignalNames,
    examples: Sequence[Example],
    validation: Sequence[Example],
    seed: int,
    device: torch.device,
    progress: Progress,
) -> Blend:
    """`examples` are in order of time."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    sample = batch_of(examples[:: -(len(examples) // 5_000 + 1)], _CPU)
    blend = Blend(names, sample.signals, sample.visits).to(device)
    # The fewer the examples, the more noise and decay hold the blend near where it starts.
    blend.by_signals.noise = min(1, 500 / len(examples)) if len(examples) < 10_000 else 0
    blend.by_visit.noise = min(1, 5_000 / len(examples))
    size = int(np.clip(len(examples) // MIN_STEPS, 4, BATCH_BASKETS))
    epochs, starts = (
        int(np.clip(WANTED_BASKETS // len(examples), MIN_EPOCHS, MAX_EPOCHS)),
        range(0, len(examples), size),
    )
    optimiser = torch.optim.AdamW(blend.parameters(), weight_decay=max(0.02, 4_000 / len(examples)), fused=True)
    schedule = OneCycleLR(optimiser, LEARNING_RATE, max(epochs * len(starts), 20), pct_start=0.1, cycle_momentum=False)
    # The shop changes, so the latest basket is drawn seven times as often as the first.
    recency = np.exp(np.linspace(0, 2, len(examples)))
    best, best_loss = copy.deepcopy(blend), _validate(blend, validation, device)[0]
    for epoch in range(1, epochs + 1):
        draws = np.searchsorted(
            np.cumsum(recency) / recency.sum(), (np.arange(len(examples)) + rng.random()) / len(examples)
        )
        order = rng.permutation(draws.clip(max=len(examples) - 1))
        blend.train()
        for start in progress.over(starts, "Training the blend"):
            batch = batch_of([examples[n] for n in order[start : start + size]], device)
            optimiser.zero_grad()
            (_ranking_loss(blend.rank(batch.signals, batch.visits, batch.owner), batch) / size).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        loss, hits = _validate(blend, validation, device)
        score = ndcg(hits, np.array([example.size for example in validation])).mean()
        progress.say(f"Blend epoch {epoch} of {epochs}: loss {loss:.4f}, NDCG@10 {score:.4f}")
        if loss < best_loss * 1.003:  # a later epoch has settled more, so it need only come close
            best, best_loss = copy.deepcopy(blend), min(loss, best_loss)
    _calibrate(best.cpu(), [*examples[len(examples) // 3 :: len(examples) // CALIBRATION_BASKETS + 1], *validation])
    return best.eval()


def export_blend(blend: Blend, tables: Tables, examples: Sequence[Example]) -> Graph:
    rng = np.random.default_rng(0)

    def inputs(requests: int) -> Inputs:
        batch = batch_of([examples[n % len(examples)] for n in range(requests)], _CPU)
        vectors = (rng.random((requests, table.shape[1]), np.float32) - 0.5 for table in (tables.output, tables.taste))
        signals, owner = batch.signals[: len(blend.names.per_candidate)].contiguous().numpy(), batch.owner.numpy()
        return [signals, batch.visits.numpy(), *vectors, owner, rng.integers(len(tables.output), size=len(owner))]

    axes = {"signals": {1: "candidates"}} | {name: {0: "requests"} for name in ("visits", "state", "taste")}
    return to_onnx(
        ServedBlend(blend, tables), inputs, axes | {name: {0: "candidates"} for name in ("owner", "item_index")}
    )


def hits_of(blend: Blend, examples: Sequence[Example]) -> Mask:
    return _validate(blend, examples, _CPU)[1]


def _ranking_loss(ranks: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy within each list and per candidate. A purchase weighs what it is worth to its basket's NDCG."""
    worth = torch.tensor(1 / ideal_dcg(batch.sizes, K), dtype=torch.float32, device=ranks.device)[batch.owner]
    mass = ranks.new_zeros(len(batch.sizes)).index_add(0, batch.owner, batch.weight * ranks.clamp(max=30).exp())
    listwise = (mass + 1e-12).log()[batch.owner] - ranks
    pointwise = functional.binary_cross_entropy_with_logits(ranks, batch.bought, batch.weight, reduction="none")
    return (worth * (batch.bought * listwise + POINTWISE_WEIGHT * pointwise)).sum()


@torch.no_grad()
def _best_first(
    blend: Blend, examples: Sequence[Example], device: torch.device
) -> Iterator[tuple[Batch, Tensor, list[Indices]]]:
    for start in range(0, len(examples), MAX_BATCH):
        batch = batch_of(examples[start : start + MAX_BATCH], device)
        ranks, owner = blend.rank(batch.signals, batch.visits, batch.owner), batch.owner.cpu().numpy()
        yield batch, ranks, ranked(ranks.exp().cpu().numpy(), owner, np.ones(len(owner), bool), len(batch.sizes))


def _validate(blend: Blend, examples: Sequence[Example], device: torch.device) -> tuple[float, Mask]:
    loss, hits = 0.0, []
    blend.eval()
    for batch, ranks, orders in _best_first(blend, examples, device):
        loss += float(_ranking_loss(ranks, batch))
        bought = batch.bought.cpu().numpy()
        hits += [np.pad(bought[order[:K]], (0, K - len(order[:K]))) for order in orders]
    return loss / len(examples), np.array(hits, bool)


def _calibrate(blend: Blend, examples: Sequence[Example]) -> None:
    """Fits the probabilities where they are read: at the top of each list."""
    tops = []
    for batch, ranks, orders in _best_first(blend, examples, _CPU):
        for order in orders:
            top = order[np.cumsum(batch.weight.numpy()[order]) <= CALIBRATED_RANKS]
            tops.append((ranks[top], batch.bought[top], batch.weight[top]))
    ranks, bought, weight = map(torch.cat, zip(*tops, strict=True))
    owner = torch.repeat_interleave(torch.tensor([len(top[0]) for top in tops]))
    visits = torch.from_numpy(np.array([example.visit for example in examples]))
    stiffness = max(100, 300_000 / len(examples))
    optimiser = torch.optim.Adam(blend.calibration.parameters(), lr=0.03)
    for _ in range(150):
        optimiser.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(
            blend.calibrated(ranks, visits, owner), bought, weight, reduction="sum"
        )
        prior = (
            stiffness * blend.calibration.linear.weight.square().sum() + blend.calibration.linear.bias.square().sum()
        )
        (loss + prior).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
