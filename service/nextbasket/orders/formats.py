"""A file of any supported format, as named columns."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import fastexcel
import polars as pl

from nextbasket.orders.columns import find_column, known_names
from nextbasket.orders.delimited import read_delimited
from nextbasket.orders.header import SEARCHED_ROWS, header_score, is_data, name_columns
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.table import Table
from nextbasket.orders.writer import is_export

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SPREADSHEET_DIGITS = 15
_NOT_TEXT = pl.selectors.nested() | pl.selectors.binary() | pl.selectors.duration()
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    """One table, or one for each sheet of a workbook."""
    return [_without(table, options.ignore_column) for table in _read_tables(path, options)]


def _without(table: Table, ignored: Sequence[str]) -> Table:
    found = {find_column(table.header, name) for name in ignored}
    cells = table.cells.drop(name for name in table.cells.columns if name in found)
    return replace(table, cells=cells, nested=tuple(name for name in table.nested if name not in found))


def _read_tables(path: Path, options: ReadOptions) -> list[Table]:
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        if data.startswith(b"PAR1"):
            cells = pl.read_parquet(io.BytesIO(data))
            nested = tuple(cells.select(_NOT_TEXT).columns)
            return [Table(str(path), cells.drop(nested), exact=is_export(cells), nested=nested)]
        if data.startswith(_WORKBOOK_MARKS):
            tables = list(_sheets(path, data, options))
        else:
            data = _as_utf8(path, data, options.encoding)
            tables = [_text_table(path, data, options)] if data and not data.isspace() else []
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise FileError(f"{path} cannot be read as CSV, Parquet, JSON Lines or xlsx: {cause}.") from error
    if not tables:
        raise FileError(f"{path} is empty.")
    return tables


def _as_utf8(path: Path, data: bytes, encoding: str) -> bytes:
    try:
        if encoding != "utf-8":
            return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        data = data.removeprefix(codecs.BOM_UTF8)
        data.decode()  # raises where it is not UTF-8
        return data
    except LookupError as error:
        raise FileError(f"--encoding {encoding!r} is not known; usual ones are utf-8, cp1252 and utf-16.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise FileError(
            f"{path}, line {line}: the text is not {encoding}; name its encoding with --encoding "
            "(Excel saves CSV as cp1252 and Unicode Text as utf-16)."
        ) from error


def _text_table(path: Path, data: bytes, options: ReadOptions) -> Table:
    if data[:100].lstrip().startswith(b"{") or path.name.lower().removesuffix(".gz").endswith(("json", "jsonl")):
        return _json_lines(path, data)
    return Table(str(path), *read_delimited(str(path), data, known_names(options)))


def _json_lines(path: Path, data: bytes) -> Table:
    try:
        found = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
        # As text, because one fraction or gap would turn a column of long ids into floats.
        cells = pl.read_ndjson(data, schema={name: pl.String for name, kind in found.items() if not kind.is_nested()})
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        for number, line in enumerate(io.BytesIO(data), 1):
            if line.strip() and not _is_json_object(line):
                raise FileError(f"{path}, line {number}: JSON Lines needs one JSON object on each line.") from error
        raise
    nested = tuple(name for name in found if name not in cells or _is_partly_nested(cells.get_column(name), data))
    return Table(str(path), cells.drop(nested, strict=False), exact=is_export(cells), nested=nested)


def _is_partly_nested(values: pl.Series, data: bytes) -> bool:
    """Among plain values, polars gives a list or an object as its JSON. Only the file tells that from text."""
    opening = re.escape(f'"{values.name}"') + r"\s*:\s*[\[{]"
    return values.str.contains(r"^[\[{]").any() and re.search(opening.encode(), data) is not None


def _is_json_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line, parse_constant=int), dict)  # `int` refuses NaN, as JSON does
    except (ValueError, RecursionError):
        return False


def _sheets(path: Path, data: bytes, options: ReadOptions) -> Iterator[Table]:
    book, known = fastexcel.read_excel(data), known_names(options)
    if options.sheet and options.sheet not in book.sheet_names:
        raise FileError(f"{path} has no sheet {options.sheet!r}, only {', '.join(map(repr, book.sheet_names))}.")
    for name in [options.sheet] if options.sheet else book.sheet_names:
        grid = _grid(book, name)
        if scores := [header_score(row, known) for row in grid.head(SEARCHED_ROWS).rows()]:
            index = scores.index(max(scores))
            source = f"{path} (sheet {name!r})" if len(book.sheet_names) > 1 else str(path)
            if is_data(grid.row(index), known):
                yield Table(source, name_columns(grid, [""] * grid.width), headerless=True)
            else:
                yield Table(source, name_columns(grid[index + 1 :], grid.row(index)), index + 2)


def _grid(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """A sheet as text. A number too long for a spreadsheet to keep is spelled as the ruined id that it is."""
    grid = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    too_long = rf"^\d{{{_SPREADSHEET_DIGITS + 1},}}$"
    if suspects := [values for values in grid.iter_columns() if values.str.contains(too_long).any()]:
        numeric = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="boolean").to_polars()  # text is null
        grid = grid.with_columns(
            pl.when(values.str.contains(too_long) & numeric[values.name].is_not_null())
            .then(pl.format("{}.{}E+{}", values.str.head(1), values.str.slice(1, 14), values.str.len_chars() - 1))
            .otherwise(values)
            .alias(values.name)
            for values in suspects
        )
    return grid
