"""A cell is one number for a request of a batch together with an item or a group, so that one sort serves the batch."""

import numpy as np

from nextbasket.arrays import Indices, Integers, Mask
from nextbasket.scoring.ranking import MAX_BATCH

_PLACE_BITS = 24
_PLACE = (1 << _PLACE_BITS) - 1


def cells_of(numbers: Indices, owner: Indices) -> Indices:
    return numbers * MAX_BATCH + owner


def first_in_cell(cells: Indices) -> Mask:
    places, starts = _runs(cells)
    first = np.zeros(len(cells), bool)
    first[places.take(starts)] = True
    return first


def greatest_in_cell(cells: Indices, values: Integers) -> Indices:
    """For each entry, the place of its cell's greatest value; of equal ones, the last. Values have up to 38 bits."""
    places, starts = _runs(cells)
    greatest = np.maximum.reduceat(values.take(places) << _PLACE_BITS | places, starts) & _PLACE
    winners = np.empty_like(places)
    winners[places] = greatest.repeat(np.diff(starts, append=len(cells)))
    return winners


def _runs(cells: Indices) -> tuple[Indices, Indices]:
    """The entries' places, ordered by cell, and where each cell starts among them. Faster than a stable argsort."""
    keys = cells << _PLACE_BITS | np.arange(len(cells))
    keys.sort()
    ordered, starts = keys >> _PLACE_BITS, np.ones(len(cells), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return keys & _PLACE, starts.nonzero()[0]
