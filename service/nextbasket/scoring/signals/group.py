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
    compute: Compute


GROUP_OF: dict[str, Group] = {}  # by signal


def group(scales: Mapping[str, float | None], version: int, per_visit: bool = False) -> Callable[[Compute], Compute]:
    """Declares the signals that a function computes, with a value for each candidate or else for each visit.

    The blend reads log(1 + value / scale), so that its first layer can form ratios; with a scale of None, the value.
    `version` must rise whenever a value or a scale changes.
    """

    def declare(compute: Compute) -> Compute:
        if taken := scales.keys() & GROUP_OF.keys():
            raise ValueError(f"Two groups declare {sorted(taken)}.")
        GROUP_OF.update(dict.fromkeys(scales, Group(scales, version, per_visit, compute)))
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
        logged, plain, factors = _layout(names)
        length = len(self.candidates.queries if GROUP_OF[names[0]].per_visit else self.candidates.owner)
        matrix = np.zeros((len(names), length), np.float32)
        for row, name in logged:
            values = self[name]
            matrix[row, : len(values)] = values
        block = matrix[: len(factors)]
        block *= factors
        block += 1
        np.log(block, out=block)
        for row, name in plain:
            values = self[name]
            matrix[row, : len(values)] = values
        return matrix


@cache
def _layout(names: tuple[str, ...]) -> tuple[list[tuple[int, str]], list[tuple[int, str]], Floats]:
    """The rows of the signals that have a scale, those of the others, and 1 / scale up to the last of the former."""
    scales = [GROUP_OF[name].scales[name] for name in names]
    logged = [(row, name) for row, name in enumerate(names) if scales[row]]
    plain = [(row, name) for row, name in enumerate(names) if not scales[row]]
    return (
        logged,
        plain,
        np.trim_zeros(np.array([1 / scale if scale else 0 for scale in scales], np.float32), "b")[:, None],
    )
