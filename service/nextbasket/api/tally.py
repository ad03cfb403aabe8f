"""Counters that cost a list addition to move, and that sum across workers through a shared folder."""

import secrets
from collections.abc import Iterator
from pathlib import Path

import msgspec

Key = tuple[str, ...]  # a metric's name, then its labels' values
Series = dict[Key, list[float]]

_decode = msgspec.msgpack.Decoder(Series).decode


class Tally:
    """Each worker writes its own file. That of a dead worker stays, so that no sum ever falls."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / f"{secrets.token_hex(8)}.tally"
        self._series: Series = {}
        self._written = b""

    def row(self, key: Key, width: int = 1) -> list[float]:
        """The counters under this key, for the caller to add to."""
        return self._series.get(key) or self._series.setdefault(key, [0.0] * width)

    def flush(self) -> None:
        encoded = msgspec.msgpack.encode(self._series)
        if encoded != self._written or not self._file.exists():
            self._folder.mkdir(mode=0o700, exist_ok=True)  # cleaners remove idle temporary folders
            draft = self._file.with_suffix(".draft")
            draft.write_bytes(encoded)
            draft.replace(self._file)
            self._written = encoded

    def total(self) -> "Totals":
        self.flush()
        summed: Series = {}
        for file in self._folder.glob("*.tally"):
            for key, row in _decode(file.read_bytes()).items():
                summed[key] = [a + b for a, b in zip(summed[key], row, strict=True)] if key in summed else row
        return Totals(summed)


class Totals:
    def __init__(self, series: Series) -> None:
        self._series = series

    def rows(self, name: str) -> Iterator[tuple[Key, list[float]]]:
        """The label values and the counters of each series of a metric."""
        return ((key[1:], row) for key, row in sorted(self._series.items()) if key[0] == name)
