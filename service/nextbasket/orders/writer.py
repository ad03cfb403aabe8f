"""Writing tables: CSV, Parquet or JSON Lines, a batch at a time."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from nextbasket.customers.baskets import Basket
from nextbasket.orders.cells import mark_id, mark_text
from nextbasket.orders.options import FileError

HISTORY_SCHEMA = pl.Schema(
    {
        "user_id": pl.String(),
        "basket_id": pl.String(),
        "timestamp": pl.Datetime("us", "UTC"),
        "item_id": pl.String(),
        "quantity": pl.Float64(),
        "price": pl.Float64(),
        "location": pl.String(),
    }
)
_JSON_COLUMN = "attributes"
_ID_COLUMNS = ("user_id", "basket_id", "item_id", "location", "bought_as", "variant_bought")
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%.6fZ"


def history_frame(histories: Iterable[tuple[str, Iterable[Basket]]]) -> pl.DataFrame:
    """A row for each item of each basket, in the columns that `read_orders` reads back exactly."""
    rows = [
        (user_id, basket.basket_id, basket.timestamp_us, item_id, quantity, basket.prices.get(item_id), basket.location)
        for user_id, baskets in histories
        for basket in baskets
        for item_id, quantity in basket.items.items()
    ]
    return pl.DataFrame(rows, schema=HISTORY_SCHEMA, orient="row")


def is_export(table: pl.DataFrame) -> bool:
    """Whether a table has the columns of a history export, with its types or its spelling of times."""
    schema = {name: kind for name, kind in HISTORY_SCHEMA.items() if name in table or name not in ("price", "location")}
    if table.schema == dict.fromkeys(schema, pl.String):
        return table["timestamp"].str.contains(r"T[\d:]{8}\.\d{6}Z$").all()
    return table.schema == schema


def write_table(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    """Write batches of one schema, in the format of the path's suffix. A failure leaves `path` as it was."""
    write = {".csv": _csv, ".parquet": _parquet, ".jsonl": _json_lines, ".ndjson": _json_lines}.get(path.suffix.lower())
    if write is None:
        raise FileError(f"{path} must end in .csv, .parquet or .jsonl, which chooses its format.")
    try:
        with TemporaryDirectory(prefix=".nextbasket-", dir=path.parent) as folder:
            draft, rest = Path(folder, "draft"), iter(batches)
            write(draft, chain([next(rest, pl.DataFrame())], rest))
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror or error}.") from error


def _csv(path: Path, batches: Iterator[pl.DataFrame]) -> None:
    with path.open("wb") as file:
        for number, batch in enumerate(batches):
            if number == 0 and batch.width:
                names = pl.DataFrame([batch.columns], orient="row")
                _marked(names).write_csv(file, include_header=False)
            _marked(batch).write_csv(file, include_header=False)


def _marked(batch: pl.DataFrame) -> pl.DataFrame:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    columns = _times_as_text(batch).get_columns()
    for index, values in enumerate(columns):
        if values.dtype in (pl.String, pl.Categorical, pl.Enum):
            mark = mark_id if values.name in _ID_COLUMNS else mark_text
            columns[index] = pl.select(mark(pl.lit(values).cast(pl.String))).to_series().alias(values.name)
    return pl.DataFrame(columns)


def _json_lines(path: Path, batches: Iterator[pl.DataFrame]) -> None:
    with path.open("wb") as file:
        for batch in batches:
            if _JSON_COLUMN in batch.columns:
                _lines_with_json(_times_as_text(batch)).write_csv(file, include_header=False, quote_style="never")
            else:
                _times_as_text(batch).write_ndjson(file)


def _lines_with_json(batch: pl.DataFrame) -> pl.DataFrame:
    """Each row as a JSON object, in which the column of JSON text is an object too."""
    others = pl.struct(pl.exclude(_JSON_COLUMN)).struct.json_encode().str.strip_suffix("}")
    nested = pl.col(_JSON_COLUMN).fill_null("null")
    return batch.select(pl.concat_str(others, pl.lit(f',"{_JSON_COLUMN}":'), nested, pl.lit("}")))


def _parquet(path: Path, batches: Iterator[pl.DataFrame]) -> None:
    # polars cannot append to a Parquet file, but it can stream many into one.
    parts = []
    for number, batch in enumerate(batches):
        parts.append(path.with_name(f"part-{number}"))
        batch.write_parquet(parts[-1], compression="lz4", statistics=False)
    pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(path)


def _times_as_text(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(pl.selectors.datetime().dt.convert_time_zone("UTC").dt.to_string(_TIME_FORMAT))
