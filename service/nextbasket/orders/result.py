"""What reading order files gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nextbasket.core.baskets import Basket
from nextbasket.core.catalogue import ItemFacts


@dataclass(frozen=True)
class Orders:
    lines: pl.DataFrame
    cancelled: list[tuple[str, str]]
    items: list[ItemFacts]
    skipped: pl.DataFrame

    @property
    def counts(self) -> dict[str, int]:
        return {
            "users": self.lines["user_id"].n_unique(),
            "baskets": self.lines.select("user_id", "basket_id").n_unique(),
            "lines": self.lines.height,
            "skipped": self.skipped.height,
        }

    def histories(self) -> Iterator[tuple[str, list[Basket]]]:
        from itertools import groupby

        rows = (
            self.lines.group_by("user_id", "basket_id", pl.col("timestamp").dt.epoch("us"), maintain_order=True)
            .agg("item_id", "quantity")
            .iter_rows()
        )
        for user_id, baskets in groupby(rows, lambda row: row[0]):
            yield user_id, [Basket(b, t, dict(zip(i, q, strict=True))) for _, b, t, i, q in baskets]

    def describe(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self.counts.items())

    def write_skipped(self, path: Path) -> None:
        self.skipped.write_csv(path)
