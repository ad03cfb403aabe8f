"""A cell is one number for a request of a batch together with an item or a group, so that one sort serves the batch."""

import numpy as np

from nextbasket.arrays import Indices, Integers, Mask
from nextbasket.scoring.ranking import MAX_BATCH

_PLACE_BITS = 24
_PLACE = (1 << _PLACE_BITS) - 1


def cells_of(numbers: Indices, owner: Indices) -> Indices:
    return numbers * MAX_BATCH + owner


def repeated(cells: Indices) -> Indices:
    """The places of the entries that are not the first of their cell."""
    places, new_cell = _by_cell(cells)
    return places[1:].compress(~new_cell)


def greatest_in_cell(cells: Indices, values: Integers) -> Indices:
    """For each entry, the place of its cell's greatest value; of equal ones, the last. Values have up to 38 bits."""
    places, new_cell = _by_cell(cells)
    cell_number, greatest = np.zeros((2, len(cells)), np.intp)
    cell_number[places[1:]] = new_cell.cumsum()
    np.maximum.at(greatest, cell_number, values << _PLACE_BITS | np.arange(len(cells)))
    return greatest.take(cell_number) & _PLACE


def _by_cell(cells: Indices) -> tuple[Indices, Mask]:
    """The entries' places, ordered by cell, and for all but the first, whether it begins a cell.

    Sorting each cell together with its place is faster than a stable argsort.
    """
    keys = cells << _PLACE_BITS | np.arange(len(cells))
    keys.sort()
    return keys & _PLACE, (keys[1:] ^ keys[:-1]) > _PLACE
