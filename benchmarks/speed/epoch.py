"""One whole epoch of PRMNBR on Ta-Feng, beside the same network written densely."""

import time
from statistics import median

import numpy as np
import torch

from benchmarks.speed.bench import Bench
from benchmarks.speed.dense import DensePrmnbr
from benchmarks.speed.processes import BenchmarkError
from benchmarks.speed.report import Row
from nextbasket.model.train_options import TrainOptions
from nextbasket.orders import read_orders
from nextbasket.scoring.correlation import Neighbours
from nextbasket_training.corpus import best_sellers, corpus_of
from nextbasket_training.networks import losses
from nextbasket_training.networks.fitting import BATCH_TARGETS, TRAINING_ALPHA, Trainer
from nextbasket_training.networks.prmnbr import Prmnbr
from nextbasket_training.networks.windows import Batch, Windows, runs
from nextbasket_training.progress import SILENT
from nextbasket_training.team import joined
from nextbasket_training.timeline import periods, timeline

DENSE_BATCHES = 3


def epoch(bench: Bench) -> list[Row]:
    """Both have the default items and threads. The dense epoch is scaled from the median of its first few batches."""
    dataset, options = bench.datasets["tafeng"], TrainOptions()
    events = timeline(read_orders([dataset.orders]).histories())
    end = periods(events).validation
    with joined(options.device) as team:
        run = Trainer(events, end, options, team, SILENT).start(0.5, TRAINING_ALPHA)
        started = time.perf_counter()
        run.epoch(max_steps=None)
        seconds, sparse = time.perf_counter() - started, run.module
        assert isinstance(sparse, Prmnbr)

        corpus = corpus_of(events, best_sellers(events[:end])[: options.max_items])
        windows = Windows(corpus, Neighbours(sparse.neighbour.numpy(), sparse.neighbour_weight.numpy()), team.device)
        starts, lengths = windows.for_training(end, np.random.default_rng(options.seed))
        batches = [windows.batch(starts[n], lengths[n]) for n in list(runs(lengths, BATCH_TARGETS))[:DENSE_BATCHES]]
        dense = DensePrmnbr(sparse)
        _require_same_scores(sparse, dense, windows.batch(starts[:16], lengths[:16]))
        optimiser = torch.optim.Adam(dense.parameters(), fused=True)
        per_target = bench.samples["dense seconds a target"] = [_step(dense, optimiser, batch) for batch in batches]
    beside = f"a dense one (scaled from {len(batches)} batches)"
    what = f"a PRMNBR epoch, {len(corpus.item_ids):,} items"
    return [Row(what, seconds, "s", beside, median(per_target) * int(lengths.sum()), at_most=0.1)]


def _step(dense: DensePrmnbr, optimiser: torch.optim.Optimizer, batch: Batch) -> float:
    started = time.perf_counter()
    optimiser.zero_grad()
    scores = dense.train()(batch)
    (losses.likelihood(scores[batch.target, batch.item_index], scores.sum()) / BATCH_TARGETS).backward()  # type: ignore[no-untyped-call]
    optimiser.step()
    return (time.perf_counter() - started) / len(batch.steps)


@torch.no_grad()
def _require_same_scores(sparse: Prmnbr, dense: DensePrmnbr, batch: Batch) -> None:
    expected = sparse.scores(sparse.eval()(*batch.entries, sequences=batch.sequences)[batch.steps])
    if not torch.allclose(dense.eval()(batch), expected, rtol=1e-3, atol=1e-8):
        raise BenchmarkError("The dense network and the sparse one give different scores.")
