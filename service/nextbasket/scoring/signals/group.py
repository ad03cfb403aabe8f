"""How a group of signals is declared, and computed when it is first read."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Floats
from nextbasket.scoring.candidates import Candidates

# Each signal of a group, or none if all are zero. An array is zero beyond its end, so a signal of the
# customer's own purchases covers only `candidates.bought`.
Values = Mapping[str, NDArray[Any]]
Compute = Callable[[Candidates, "Signals"], Values]
_ZERO = np.zeros(0, np.float32)


class Group(NamedTuple):
    scales: Mapping[str, float | None]
    version: int
    per_visit: bool
    optional: str | None
    compute: Compute


GROUP_OF: dict[str, Group] = {}  # by signal


def group(
    scales: Mapping[str, float | None], version: int, per_visit: bool = False, optional: str | None = None
) -> Callable[[Compute], Compute]:
    """Declares the signals that a function computes, with a value for each candidate or else for each visit.

    The blend reads log(1 + value / scale), so that its first layer can form ratios; with a scale of None, the value.
    `version` must rise whenever a value or a scale changes. `optional` names a kind of information that a shop or a
    request may lack, and that training keeps only where it helps; without it, the group's signals must be zero.
    """

    def declare(compute: Compute) -> Compute:
        if taken := scales.keys() & GROUP_OF.keys():
            raise ValueError(f"Two groups declare {sorted(taken)}.")
        GROUP_OF.update(dict.fromkeys(scales, Group(scales, version, per_visit, optional, compute)))
        return compute

    return declare


class Signals(dict[str, NDArray[Any]]):
    """One batch's values by name, before scaling. Reading one computes its group, so a group may read another."""

    def __init__(self, candidates: Candidates, empg_threshold: float) -> None:
        self.candidates, self.empg_threshold = candidates, empg_threshold

    def __missing__(self, name: str) -> NDArray[Any]:
        values = GROUP_OF[name].compute(self.candidates, self) or dict.fromkeys(GROUP_OF[name].scales, _ZERO)
        self.update(values)
        return values[name]

    def scaled(self, names: tuple[str, ...]) -> Floats:
        """As the blend reads them: shape (names, candidates), or (names, requests) for signals of the visit."""
        length = len(self.candidates.queries if GROUP_OF[names[0]].per_visit else self.candidates.owner)
        matrix = np.zeros((len(names), length), np.float32)
        for row, values in enumerate(map(self.__getitem__, names)):
            matrix[row, : len(values)] = values
        for rows, factors in _scaled_runs(names):
            block = matrix[rows]
            block *= factors
            block += 1
            np.log(block, out=block)
        return matrix


@cache
def _scaled_runs(names: tuple[str, ...]) -> list[tuple[slice, Floats]]:
    """Each run of neighbouring rows that have a scale, with a column of 1 / scale."""
    scales = np.array([GROUP_OF[name].scales[name] or 0 for name in names], np.float32)
    starts_and_stops = np.flatnonzero(np.diff(scales > 0, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(slice(start, stop), np.reciprocal(scales[start:stop, None])) for start, stop in starts_and_stops]
