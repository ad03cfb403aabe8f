"""What reading order files gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import polars as pl

from nextbasket.customers.baskets import Basket
from nextbasket.orders.summary import highlights
from nextbasket.orders.writer import write_table
from nextbasket.shop.item import ItemFacts

_BATCH_BASKETS = 10_000


@dataclass(frozen=True)
class Orders:
    lines: pl.DataFrame  # as HISTORY_SCHEMA, sorted by user, time, basket and item
    cancelled: list[tuple[str, str]]  # user_id, basket_id
    items: list[ItemFacts]
    skipped: pl.DataFrame  # file, row, reason, then the row's own cells
    notes: list[str]  # how the files were read
    item_columns: tuple[str, ...] = ()  # those that held the products' ids
    platform: str | None = None  # whose export this is, such as "shopify"
    platform_ids: dict[str, str] = field(default_factory=dict)  # basket_id: the platform's own id of the order

    @cached_property
    def _baskets(self) -> pl.DataFrame:
        """Each basket's user, id, time and location, the offset and number of its lines, and how many are priced."""
        runs = self.lines.select(
            pl.struct("user_id", "basket_id", pl.col("timestamp").dt.epoch("us")).rle().alias("run")
        )
        size = pl.col("len")
        baskets = runs.unnest("run").select(pl.col("value").struct.unnest(), size, start=size.cum_sum() - size)
        priced_so_far = self.lines["price"].is_not_null().cum_sum().gather(baskets["len"].cum_sum() - 1)
        return baskets.with_columns(
            self.lines["location"].gather(baskets["start"]), priced=priced_so_far - priced_so_far.shift(fill_value=0)
        )

    @property
    def counts(self) -> dict[str, int]:
        return {
            "users": self._baskets["user_id"].n_unique(),
            "baskets": self._baskets.height,
            "lines": self.lines.height,
            "skipped": self.skipped.height,
        }

    @property
    def item_ids(self) -> set[str]:
        return set(self.lines["item_id"].unique())

    @property
    def skip_reasons(self) -> dict[str, int]:
        counted = self.skipped["reason"].value_counts().sort("count", "reason", descending=[True, False])
        return dict(counted.rows())

    @cached_property
    def last_order_us(self) -> int:
        """The export was made no earlier than this. 0 without baskets."""
        last_us: int = self._baskets.select(pl.max("timestamp")).item() or 0
        return last_us

    def heads(self, batch_size: int) -> Iterator[list[tuple[str, str, int | None]]]:
        """Each order's user, basket id and time, in batches. A cancelled order has no time."""
        for batch in self._baskets.select("user_id", "basket_id", "timestamp").iter_slices(batch_size):
            yield batch.rows()
        for start in range(0, len(self.cancelled), batch_size):
            yield [(user_id, basket_id, None) for user_id, basket_id in self.cancelled[start : start + batch_size]]

    def histories(self) -> Iterator[tuple[str, list[Basket]]]:
        """Each user with their baskets, oldest first."""
        for user_id, owned in groupby(self._owned_baskets(), itemgetter(0)):
            yield user_id, [basket for _, basket in owned]

    def _owned_baskets(self) -> Iterator[tuple[str, Basket]]:
        for batch in self._baskets.iter_slices(_BATCH_BASKETS):
            lines = self.lines.slice(batch["start"][0], int(batch["len"].sum()))
            items = zip(lines["item_id"].to_list(), lines["quantity"].to_list(), strict=True)
            priced = lines.filter(pl.col("price").is_not_null())
            prices = zip(priced["item_id"].to_list(), priced["price"].to_list(), strict=True)
            heads = batch.select("user_id", "basket_id", "timestamp", "len", "priced", "location")
            for user_id, basket_id, timestamp_us, size, priced_size, location in heads.iter_rows():
                bought, paid = dict(islice(items, size)), dict(islice(prices, priced_size))
                yield user_id, Basket(basket_id, timestamp_us, bought, paid, location)

    def describe(self) -> str:
        counts = self.counts
        told = [
            *self.notes,
            f"Customers: {counts['users']:,}; baskets: {counts['baskets']:,}; lines: {counts['lines']:,}; "
            f"products: {self.lines['item_id'].n_unique():,}.",
        ]
        if counts["lines"]:
            first, last = self.lines.select(first=pl.min("timestamp"), last=pl.max("timestamp")).row(0)
            told.append(f"From {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC.")
        if self.cancelled:
            told.append(f"Orders cancelled or refunded as a whole: {len(self.cancelled):,}.")
        if counts["skipped"]:
            told.append(f"Rows skipped: {counts['skipped']:,} (--skipped FILE lists them)")
            told += [f"{count:>11,}  {reason}" for reason, count in self.skip_reasons.items()]
        if counts["lines"]:
            told += highlights(self.lines, self._baskets, self.items)
        return "\n".join(told)

    def write_skipped(self, path: Path) -> None:
        write_table(path, [self.skipped])
