"""From paths to sources that together have a customer, a product and a date."""

from collections.abc import Sequence
from pathlib import Path

from nextbasket.orders.columns import candidates, check_given_columns, order_columns
from nextbasket.orders.formats import read_tables
from nextbasket.orders.joins import join_customers, pair_orders_with_lines
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.sources import Source, as_source

_ROLE_NAMES = {"user": "customer", "timestamp": "date", "item": "item (product)"}


def open_sources(paths: Sequence[Path], options: ReadOptions) -> tuple[list[Source], list[str]]:
    """Also gives notes on the sheets that are left out."""
    if not paths:
        raise FileError("Name at least one order file.")
    sources, notes = [], []
    for path in paths:
        tables = read_tables(path, options)
        for table in tables:
            table.refuse_nested(order_columns(table.header, options))
        sheets = [as_source(table, options) for table in tables]
        fewest = min(len(sheet.missing) for sheet in sheets)
        for sheet in sheets:
            if len(sheet.missing) == fewest or (fewest and "basket" in sheet.columns):
                sources.append(sheet)
            else:
                notes.append(f"{sheet.table.source} is left out: it holds no order lines.")
    for source in sources:
        if source.table.headerless and source.missing:
            raise _missing_header(source)
    check_given_columns(list(dict.fromkeys(name for each in sources for name in each.table.cells.columns)), options)
    sources = join_customers(pair_orders_with_lines(sources), options)

    # A file of orders and a file of their lines complete each other.
    has_orders = any("basket" in each.columns and each.missing == ["item"] for each in sources)
    has_lines = any({"basket", "item"} <= each.columns.keys() for each in sources)
    for source in sources:
        completed = has_lines if source.missing == ["item"] else has_orders and "item" in source.columns
        if source.missing and not (completed and "basket" in source.columns):
            raise _missing_column(source, joined=len(sources) > 1)
    return sources, notes


def _missing_header(source: Source) -> FileError:
    cells = source.table.cells
    first = ", ".join(f"{name!r} is {str(value)[:40]!r}" for name, value in cells[:, :20].row(0, named=True).items())
    return FileError(
        f"{source.table.source} seems to have no header: in its first row {first}. Add a header, or name the columns "
        "by number, as in --user-column 'column 1' --timestamp-column 'column 2' --item-column 'column 3'."
    )


def _missing_column(source: Source, joined: bool) -> FileError:
    missing = source.missing
    remedy = f"use {' and '.join(f'--{role}-column' for role in missing)} if it goes by another name"
    if missing == ["item"]:
        remedy = f"export a row for each item of an order, or {remedy}, or --column-per-product if each has its own"
    if joined and "basket" not in source.columns:
        is_catalogue = "item" in source.columns and not candidates("user", source.table.cells.columns)
        remedy += "; files are joined on the order's id, which --basket-column names"
        remedy += ", and a catalogue goes after --items" if is_catalogue else ""
    names = " or ".join(_ROLE_NAMES[role] for role in missing)
    return FileError(f"{source.table.source} has no {names} column, so {remedy}; {source.table.describe_columns()}.")
