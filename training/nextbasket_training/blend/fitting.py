"""Trains the blend to rank, and then to be calibrated."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from nextbasket.core.ranking import MAX_BATCH, ranked
from nextbasket.core.statistics import Array
from nextbasket.model.bundle import Graph
from nextbasket_training.blend.examples import Batch, Example, batch_of
from nextbasket_training.blend.model import Blend, ServedBlend
from nextbasket_training.export import to_onnx
from nextbasket_training.metrics import ideal_dcg, ndcg
from nextbasket_training.progress import Progress

EPOCHS, PATIENCE, BATCH_BASKETS, MIN_STEPS = 10, 3, 64, 20
CALIBRATION_BASKETS, CALIBRATED_RANKS = 12_000, 30
K = 10
_CPU = torch.device("cpu")


def fit_blend(
    examples: Sequence[Example],
    validation: Sequence[Example],
    seed: int,
    device: torch.device,
    progress: Progress,
) -> Blend:
    """`examples` are in order of time."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    signals, visits, *_ = batch_of(examples[:: -(len(examples) // 5_000 + 1)], _CPU).inputs
    blend = Blend(signals.T, visits).to(device)
    size = int(np.clip(len(examples) // MIN_STEPS, 4, BATCH_BASKETS))
    optimiser = torch.optim.AdamW(blend.parameters(), lr=4e-3, weight_decay=0.02, fused=True)
    # An average over about the last epoch's weights ranks better than any one of them.
    average = AveragedModel(blend, multi_avg_fn=get_ema_multi_avg_fn(1 - min(2 * size / len(examples), 0.5)))  # type: ignore[no-untyped-call]
    best, best_loss, best_epoch = blend, np.inf, 0
    for epoch in range(1, EPOCHS + 1):
        order = rng.permutation(len(examples))
        for start in progress.over(range(0, len(order), size), "Training the blend"):
            batch = batch_of([examples[n] for n in order[start : start + size]], device)
            optimiser.zero_grad()
            (_ranking_loss(blend.rank(*batch.inputs), batch) / size).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            average.update_parameters(blend)
        averaged = average.module
        assert isinstance(averaged, Blend)
        loss, hits = _validate(averaged, validation, device)
        score = ndcg(hits, np.array([example.size for example in validation])).mean()
        progress.say(f"Blend epoch {epoch}: loss {loss:.4f}, NDCG@10 {score:.4f}")
        if loss < best_loss:
            best, best_loss, best_epoch = copy.deepcopy(averaged), loss, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    _calibrate(best.cpu(), examples[-CALIBRATION_BASKETS:])
    return best.eval()


def export_blend(blend: Blend, output_table: Array, examples: Sequence[Example]) -> Graph:
    rng, (rows, width) = np.random.default_rng(0), output_table.shape

    def inputs(requests: int) -> list[Array]:
        batch = batch_of([examples[n % len(examples)] for n in range(requests)], _CPU)
        signals, visits, _, owner, _ = (tensor.contiguous().numpy() for tensor in batch.inputs)
        state = rng.uniform(-1, 1, (requests, width)).astype(np.float32)
        return [signals, visits, state, owner, rng.integers(rows, size=len(owner))]

    per_request, per_candidate = {0: "requests"}, {0: "candidates"}
    axes = {"signals": {1: "candidates"}, "visits": per_request, "state": per_request}
    return to_onnx(
        ServedBlend(blend, torch.from_numpy(output_table)),
        inputs,
        axes | {"owner": per_candidate, "item_index": per_candidate},
    )


def hits_of(blend: Blend, examples: Sequence[Example]) -> Array:
    return _validate(blend, examples, _CPU)[1]


def _ranking_loss(ranks: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy within each list and per candidate. A purchase weighs what it is worth to its basket's NDCG."""
    worth = torch.tensor(1 / ideal_dcg(batch.sizes, K), dtype=torch.float32, device=ranks.device)[batch.owner]
    mass = ranks.new_zeros(len(batch.sizes)).index_add(0, batch.owner, batch.weight * ranks.clamp(max=30).exp())
    listwise = (mass + 1e-12).log()[batch.owner] - ranks
    pointwise = functional.binary_cross_entropy_with_logits(ranks, batch.bought, batch.weight, reduction="none")
    return (worth * (batch.bought * listwise + pointwise)).sum()


@torch.no_grad()
def _best_first(
    blend: Blend, examples: Sequence[Example], device: torch.device
) -> Iterator[tuple[Batch, Tensor, list[Array]]]:
    for start in range(0, len(examples), MAX_BATCH):
        batch = batch_of(examples[start : start + MAX_BATCH], device)
        ranks, owner = blend.rank(*batch.inputs), batch.owner.cpu().numpy()
        yield batch, ranks, ranked(ranks.exp().cpu().numpy(), owner, np.ones(len(owner), bool), len(batch.sizes))


def _validate(blend: Blend, examples: Sequence[Example], device: torch.device) -> tuple[float, Array]:
    loss, hits = 0.0, []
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
    sizes = torch.tensor([example.size for example in examples], dtype=torch.float32)
    optimiser = torch.optim.AdamW(blend.calibration.parameters(), lr=0.02, weight_decay=0)
    for _ in range(120):
        optimiser.zero_grad()
        logits, log_sizes = blend.calibrated(ranks, visits, owner)
        loss = functional.binary_cross_entropy_with_logits(logits, bought, weight, reduction="sum")
        loss = loss + 0.1 * functional.poisson_nll_loss(log_sizes, sizes, reduction="sum")
        prior = 10 * blend.calibration[2].get_parameter("weight").square().sum()
        (loss + prior).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
