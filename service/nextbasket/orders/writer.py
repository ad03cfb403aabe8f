"""Writing tables: CSV, Parquet or JSON Lines, a batch at a time."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from nextbasket.core.baskets import Basket
from nextbasket.orders.options import FileError

HISTORY_SCHEMA = pl.Schema(
    {
        "user_id": pl.String,
        "basket_id": pl.String,
        "timestamp": pl.Datetime("us", "UTC"),
        "item_id": pl.String,
        "quantity": pl.Float64,
    }
)
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%.6fZ"


def history_frame(histories: Iterable[tuple[str, Iterable[Basket]]]) -> pl.DataFrame:
    """A row for each item of each basket, in the columns that `read_orders` reads back exactly."""
    rows = [
        (user_id, basket.basket_id, basket.timestamp_us, item_id, float(quantity))
        for user_id, baskets in histories
        for basket in baskets
        for item_id, quantity in basket.items.items()
    ]
    return pl.DataFrame(rows, schema=HISTORY_SCHEMA, orient="row")


def write_table(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    table = pl.concat(batches)
    {".csv": table.write_csv, ".parquet": table.write_parquet, ".jsonl": table.write_ndjson}[path.suffix](path)
