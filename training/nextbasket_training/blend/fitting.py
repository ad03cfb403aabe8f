"""Trains the blend to rank."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.optim.lr_scheduler import OneCycleLR

from nextbasket.model.graph import Graph
from nextbasket.scoring.signals import SignalNames
from nextbasket.scoring.tables import Tables
from nextbasket_training.blend.calibration import calibrate
from nextbasket_training.blend.examples import Example, batch_of
from nextbasket_training.blend.model import Blend, ServedBlend
from nextbasket_training.blend.optional import hide_at_random
from nextbasket_training.blend.validation import ranking_loss, validate
from nextbasket_training.export import Inputs, to_onnx
from nextbasket_training.metrics import ndcg
from nextbasket_training.progress import SILENT, Progress

BATCH_BASKETS, MIN_STEPS = 64, 20
MIN_EPOCHS, MAX_EPOCHS, WANTED_BASKETS = 4, 10, 280_000
LEARNING_RATE, REFINING_RATE = 5e-3, 2e-3
REFINING_SHARE = 0.25  # of the epochs of the first training
CALIBRATION_BASKETS = 12_000
_CPU = torch.device("cpu")


def fit_blend(
    names: SignalNames,
    examples: Sequence[Example],
    validation: Sequence[Example],
    seed: int,
    device: torch.device,
    progress: Progress,
) -> Blend:
    """`examples` are in order of time. The result ranks, and is not yet calibrated."""
    torch.manual_seed(seed)
    sample = batch_of(examples[:: -(len(examples) // 5_000 + 1)], _CPU)
    blend = Blend(names, sample.signals, sample.visits).to(device)
    epochs, sizes = _epochs_for(examples), np.array([example.size for example in validation])
    best, best_loss = copy.deepcopy(blend), validate(blend, validation).losses.mean()
    for epoch in _train(blend, examples, epochs, LEARNING_RATE, seed, progress):
        losses, hits = validate(blend, validation)
        loss = losses.mean()
        progress.say(f"Blend epoch {epoch} of {epochs}: loss {loss:.4f}, NDCG@10 {ndcg(hits, sizes).mean():.4f}")
        if loss < best_loss * 1.003:  # a later epoch has settled more, so it need only come close
            best, best_loss = copy.deepcopy(blend), min(loss, best_loss)
    return best.cpu().eval()


def refined(blend: Blend, examples: Sequence[Example], seed: int, device: torch.device) -> Blend:
    """A calibrated copy that has gone on learning from examples that now include the latest baskets."""
    torch.manual_seed(seed)
    blend, epochs = copy.deepcopy(blend).to(device), max(round(REFINING_SHARE * _epochs_for(examples)), 1)
    for _ in _train(blend, examples, epochs, REFINING_RATE, seed + 1, SILENT):
        pass
    later = examples[len(examples) // 3 :]
    calibrate(blend.cpu(), later[:: -(len(later) // CALIBRATION_BASKETS + 1)])
    return blend.eval()


def _epochs_for(examples: Sequence[Example]) -> int:
    return int(np.clip(WANTED_BASKETS // len(examples), MIN_EPOCHS, MAX_EPOCHS))


def _train(
    blend: Blend, examples: Sequence[Example], epochs: int, rate: float, seed: int, progress: Progress
) -> Iterator[int]:
    """Pauses after each epoch, with its number."""
    rng, count = np.random.default_rng(seed), len(examples)
    # The fewer the examples, the more noise and decay hold the blend near where it starts.
    blend.by_signals.noise = min(1, 500 / count) if count < 10_000 else 0
    blend.by_visit.noise = min(1, 5_000 / count)
    size = int(np.clip(count // MIN_STEPS, 4, BATCH_BASKETS))
    starts = range(0, count, size)
    optimiser = torch.optim.AdamW(blend.parameters(), weight_decay=max(0.02, 4_000 / count), fused=True)
    schedule = OneCycleLR(optimiser, rate, max(epochs * len(starts), 20), pct_start=0.1, cycle_momentum=False)
    # The shop changes, so the latest basket is drawn seven times as often as the first.
    recency = np.exp(np.linspace(0, 2, count))
    for epoch in range(1, epochs + 1):
        draws = np.searchsorted(np.cumsum(recency) / recency.sum(), (np.arange(count) + rng.random()) / count)
        order = rng.permutation(draws.clip(max=count - 1))
        blend.train()
        for start in progress.over(starts, "Training the blend"):
            batch = batch_of([examples[n] for n in order[start : start + size]], blend.last.device)
            hide_at_random(batch, blend.names)
            optimiser.zero_grad()
            (ranking_loss(blend.rank(batch.signals, batch.visits, batch.owner), batch).sum() / size).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        yield epoch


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
