"""Order files with the plain columns."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from nextbasket.core.catalogue import ItemFacts
from nextbasket.orders.options import ReadOptions
from nextbasket.orders.result import Orders


def _table(paths: Sequence[Path]) -> pl.DataFrame:
    return pl.concat(
        pl.read_parquet(p) if p.suffix == ".parquet" else pl.read_csv(p, infer_schema=False) for p in paths
    )


def read_orders(paths: Sequence[Path], options: ReadOptions = ReadOptions()) -> Orders:
    table = _table(paths)
    time = pl.col("timestamp")
    time = time.str.to_datetime(time_zone="UTC") if table.schema["timestamp"] == pl.String else time
    lines = (
        table.select(
            pl.col("user_id", "basket_id", "item_id").cast(pl.String),
            time.cast(pl.Datetime("us", "UTC")),
            quantity=pl.col("quantity").cast(pl.Float64) if "quantity" in table else pl.lit(1.0),
        )
        .with_columns(pl.col("timestamp").min().over("user_id", "basket_id"))
        .group_by("user_id", "basket_id", "timestamp", "item_id")
        .sum()
        .sort("user_id", "timestamp", "basket_id", "item_id")
    )
    return Orders(lines, [], [], pl.DataFrame())


def read_catalogue(paths: Sequence[Path], options: ReadOptions = ReadOptions()) -> list[ItemFacts]:
    return [
        ItemFacts(row["item_id"], row.get("name"), row.get("category")) for row in _table(paths).iter_rows(named=True)
    ]
