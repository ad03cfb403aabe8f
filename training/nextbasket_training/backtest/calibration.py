"""Whether probabilities come true as often as they say."""

import msgspec
import numpy as np

from nextbasket.arrays import Doubles, Mask

BINS = 10


class Bin(msgspec.Struct):
    predicted: float
    observed: float
    items: int


class Calibration(msgspec.Struct):
    """In bins of equal width."""

    expected_error: float
    bins: list[Bin]


def binned(predicted: Doubles, observed: Mask) -> Calibration:
    number = np.minimum(predicted * BINS, BINS - 1).astype(int)
    bins = [
        Bin(float(predicted[number == n].mean()), float(observed[number == n].mean()), int((number == n).sum()))
        for n in np.unique(number)
    ]
    return Calibration(sum(abs(b.predicted - b.observed) * b.items for b in bins) / max(len(predicted), 1), bins)
