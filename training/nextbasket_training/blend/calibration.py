"""Turns the blend's ranks into probabilities."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from nextbasket_training.blend.examples import Example
from nextbasket_training.blend.model import Blend
from nextbasket_training.blend.validation import best_first

CALIBRATED_RANKS = 30


def calibrate(blend: Blend, examples: Sequence[Example]) -> None:
    """Fits the probabilities where they are read: at the top of each list."""
    tops = []
    for batch, ranks, orders in best_first(blend, examples):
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
