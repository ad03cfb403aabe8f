"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from nextbasket.orders.header import SEARCHED_ROWS, header_score, is_data, name_columns
from nextbasket.orders.options import FileError

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 100_000  # under the csv module's limit for one field
_BATCH_ROWS = 20_000


def read_delimited(source: str, data: bytes, known: set[str]) -> tuple[pl.DataFrame, int, str, bool]:
    """The cells under the header, the number of their first row, the separator, and whether the header is missing."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    candidates = [
        (index, separator, row)
        for separator in _SEPARATORS
        for index, row in enumerate(islice(_records(io.StringIO(head, newline=""), separator), SEARCHED_ROWS))
    ]
    index, separator, header = max(candidates, key=lambda each: (header_score(each[2], known), -each[0]))
    headerless = is_data(header, known)
    if headerless:
        index = min(number for number, mark, row in candidates if mark == separator and len(row) == len(header))
    header_rows = 0 if headerless else 1
    schema = {f"column_{number}": pl.String for number in range(1, len(header) + 1)}

    grid = None
    # polars is several times faster, but knows only RFC 4180, and does not say which row it refuses.
    if not _has_spaces_before_quotes(head, separator) and head.count("\r") == head.count("\r\n"):
        with suppress(pl.exceptions.PolarsError):
            grid = pl.read_csv(data, has_header=False, separator=separator, skip_rows=index, schema=schema)[
                header_rows:
            ]
    if grid is None:
        rows = _checked_rows(source, data, separator, index + header_rows, len(header))
        batches = iter(lambda: list(islice(rows, _BATCH_ROWS)), [])
        grid = pl.concat([pl.DataFrame(schema=schema), *(pl.DataFrame(each, schema, orient="row") for each in batches)])
    return (
        name_columns(grid, [""] * len(header) if headerless else header),
        index + header_rows + 1,
        separator,
        headerless,
    )


def _has_spaces_before_quotes(head: str, separator: str) -> bool:
    """As in `a, "b"`, but not at the end of a quoted cell, as in `"a, "`."""
    sign = f'{separator} "'
    return sign in head and sign in re.sub(rf'(?m)(^|[{separator}])"(?:[^"]|"")*"', r"\1", head)


def _records(lines: io.TextIOBase, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _checked_rows(source: str, data: bytes, separator: str, header_row: int, width: int) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    number = 0
    try:
        for number, row in enumerate(_records(lines, separator, strict=True), 1):
            if number <= header_row:
                continue
            if any(cell.strip() for cell in row[width:]):
                raise FileError(
                    f"{source}, row {number}: there are {len(row)} cells under a header of {width}; "
                    f"put quotes around values that hold {separator!r}."
                )
            yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise FileError(f"{source}, row {number + 1}: a quote is out of place or never closed ({error}).") from error
