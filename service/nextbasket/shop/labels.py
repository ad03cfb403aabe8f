"""Names by item row, such as categories. Items with the same names share one code, so a row costs four bytes."""

from collections.abc import Sequence

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.shop.item_table import ItemTable, grown

_MASKS_KEPT = 32


class Labels:
    def __init__(self, items: ItemTable) -> None:
        self._items = items
        self._names: list[tuple[str, ...]] = [()]  # by code
        self._code_of: dict[tuple[str, ...], int] = {}
        self._codes_with: dict[str, list[int]] = {}
        self._codes = np.zeros(1, np.int32)  # by row; rows past the end read the last entry, which is zero
        self._masks: dict[tuple[str, ...], Mask] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._codes_with

    def set(self, rows: Indices, labels: Sequence[tuple[str, ...]]) -> None:
        if len(self._names) == 1 and not any(labels):
            return
        codes = [self._code_of.get(names) or self._add(names) for names in labels]
        self._codes = grown(self._codes, len(self._items) + 1)
        if self._codes[rows].tolist() != codes:
            self._codes[rows] = codes
            self._masks.clear()

    def of(self, rows: Indices) -> list[tuple[str, ...]]:
        return [self._names[code] for code in self._codes.take(rows, mode="clip").tolist()]

    def any_of(self, names: tuple[str, ...]) -> Mask:
        """By row, whether the item has one of these names. The mask is shared, and read-only."""
        mask = self._masks.get(names)
        if mask is None or len(mask) < len(self._items):
            if len(self._masks) == _MASKS_KEPT:
                self._masks.clear()
            self._codes = grown(self._codes, len(self._items))
            wanted = np.zeros(len(self._names), bool)
            wanted[[code for name in names for code in self._codes_with.get(name, ())]] = True
            mask = self._masks[names] = wanted.take(self._codes[: len(self._items)])
            mask.flags.writeable = False
        return mask

    def _add(self, names: tuple[str, ...]) -> int:
        if not names:
            return 0
        self._code_of[names] = code = len(self._names)
        self._names.append(names)
        for name in names:
            self._codes_with.setdefault(name, []).append(code)
        return code
