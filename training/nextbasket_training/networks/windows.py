"""Batches of basket sequences. A network sees at most `WINDOW` baskets, in training as in service."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextbasket.arrays import Indices, Integers
from nextbasket.scoring.correlation import Neighbours, spread_entries
from nextbasket_training.corpus import Corpus

WINDOW = 10


class Batch(NamedTuple):
    entries: list[Tensor]  # of x and of x C; basket = sequence × WINDOW + step
    sequences: int
    steps: Tensor  # (targets,) the baskets after which the next one is predicted
    target: Tensor  # (lines,) which target each line of those next baskets belongs to
    item_index: Tensor  # (lines,)
    sizes: Integers  # (targets,)


class Windows:
    """A window is a run of the corpus's rows: `start`, `length`, and then the row that follows it."""

    def __init__(self, corpus: Corpus, correlation: Neighbours, device: torch.device) -> None:
        self._corpus, self._correlation, self._device = corpus, correlation, device

    def for_training(self, end: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Covers every returning user's basket before this position once, cut at random places, in random order."""
        corpus, user = self._corpus, self._corpus.user
        targets = np.flatnonzero((corpus.position < end) & (corpus.earlier > 0))
        long = np.bincount(user[targets], minlength=user[-1] + 1) > WINDOW
        shift = rng.integers(WINDOW, size=len(long)) * long
        earlier = corpus.earlier[targets]
        opens = np.flatnonzero((earlier == 1) | ((earlier - 1 + shift[user[targets]]) % WINDOW == 0))
        order = rng.permutation(len(opens))
        return (targets[opens] - 1)[order], np.diff(opens, append=len(targets))[order]

    def before(self, rows: Indices) -> tuple[Indices, Indices]:
        lengths = np.minimum(self._corpus.earlier[rows], WINDOW)
        return rows - lengths, lengths

    def batch(self, starts: Indices, lengths: Indices, last_only: bool = False) -> Batch:
        sequence, step = np.nonzero(np.arange(WINDOW) < lengths[:, None])
        rows, slots = starts[sequence] + step, sequence * WINDOW + step
        lines = self._corpus.baskets[rows].tocoo()
        x = slots[lines.row], lines.col.astype(np.intp)
        entries = *x, *spread_entries(*x, self._correlation)
        if last_only:
            last = step == lengths[sequence] - 1
            rows, slots = rows[last], slots[last]
        following = self._corpus.baskets[rows + 1].tocoo()
        arrays = *entries, slots, following.row.astype(np.intp), following.col.astype(np.intp)
        *inputs, steps, target, item_index = (torch.from_numpy(array).to(self._device) for array in arrays)
        return Batch(inputs, len(starts), steps, target, item_index, self._corpus.sizes[rows + 1])


def runs(lengths: Indices, targets: int) -> Iterator[Indices]:
    """Divides windows into consecutive runs of about this many targets."""
    yield from np.split(np.arange(len(lengths)), np.flatnonzero(np.diff((np.cumsum(lengths) - 1) // targets)) + 1)
