"""Order files in, baskets out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from nextbasket.orders import purchases
from nextbasket.orders.cells import stated
from nextbasket.orders.columns import Columns, check_given_columns, order_columns
from nextbasket.orders.dates import ORDER_NAMES, read_dates
from nextbasket.orders.header import name_columns
from nextbasket.orders.options import DEFAULT_OPTIONS, FileError, ReadOptions
from nextbasket.orders.prices import with_unit_prices
from nextbasket.orders.quantities import read_quantities
from nextbasket.orders.result import Orders
from nextbasket.orders.rows import date_by_gaps, inherit_from_orders, table_rows, without_guests
from nextbasket.orders.statuses import status_columns
from nextbasket.orders.tables import Table, read_tables

_ROLE_NAMES = {
    "user": "customer",
    "basket": "order",
    "timestamp": "date",
    "item": "product",
    "spare_item": "product without SKU",
    "money": "amount",
    "line_status": "line status",
    "cancelled_flag": "cancelled",
    "gap": "days since prior order",
}
_SHOWN_STATUSES = 10

_Source = tuple[Table, Columns]


def read_orders(paths: Sequence[Path], options: ReadOptions = DEFAULT_OPTIONS) -> Orders:
    """Read the files as one history, or raise `FileError`."""
    sources, notes = _open(paths, options)
    rows = pl.concat([table_rows(number, *source, options) for number, source in enumerate(sources)], how="diagonal")
    if rows.is_empty():
        raise FileError(f"There are no rows under the header of {', '.join(map(str, paths))}.")
    rows, guests = without_guests(rows)
    notes += [f"Customer {guest} has several emails or names, so its rows are guests'." for guest in guests]
    if "gap" in rows:
        rows = date_by_gaps(rows)
        notes.append("Dates are made up from the days between orders, starting in January 2017.")
    rows, date_order = _dated(rows, options)
    if date_order:
        notes.append(f"Dates are read {ORDER_NAMES[date_order]}.")
    rows, cancelled = purchases.judge(with_unit_prices(read_quantities(rows, options)))
    _refuse_unreadable(rows, sources)

    bought = rows.filter(pl.col("reason").is_null())
    orders = Orders(
        lines=purchases.basket_lines(bought),
        cancelled=cancelled,
        items=purchases.latest_facts(bought),
        skipped=_skipped_rows(rows, sources),
        notes=[*notes, *_remarks(bought, sources)],
        item_columns=tuple(columns["item"] for _, columns in sources if "item" in columns),
    )
    if bought.is_empty() and not cancelled:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in orders.skip_reasons.items())
        raise FileError(f"No row of {', '.join(map(str, paths))} is a purchase ({reasons}).")
    return orders


def _dated(rows: pl.DataFrame, options: ReadOptions) -> tuple[pl.DataFrame, str | None]:
    """1970-01-01 00:00 is how exports say "no date". Only in a history export is it a time like any other."""
    dated, date_order = read_dates(inherit_from_orders(rows), options)
    undated = dated["time_zero"] & ~dated["exported"]
    if not undated.any():
        return dated, date_order
    return read_dates(inherit_from_orders(rows.with_columns(pl.when(~undated).then("date"))), options)


def _open(paths: Sequence[Path], options: ReadOptions) -> tuple[list[_Source], list[str]]:
    if not paths:
        raise FileError("Name at least one order file.")
    sources, notes = [], []
    for path in paths:
        sheets = [(table, order_columns(table.cells.columns, options)) for table in read_tables(path, options)]
        fewest = min(len(_missing(columns)) for _, columns in sheets)
        for table, columns in sheets:
            table.refuse_nested(order_columns(table.header, options))
            if len(_missing(columns)) == fewest or (fewest and "basket" in columns):
                sources.append((table, columns))
                notes.append(_columns_taken(table, columns))
            else:
                notes.append(f"{table.source} is left out: it holds no order lines.")
    check_given_columns(list(dict.fromkeys(name for table, _ in sources for name in table.cells.columns)), options)

    # A file of orders and a file of their lines complete each other.
    partial = [source for source in sources if _missing(source[1])]
    heads = [source for source in partial if "basket" in source[1] and _missing(source[1]) == ["item"]]
    lines = [source for source in partial if {"basket", "item"} <= source[1].keys() and "user" not in source[1]]
    paired = {id(source) for source in heads + lines} if heads and lines else set()
    for source in partial:
        if id(source) not in paired:
            raise _missing_column(*source)
    return sources, notes


def _columns_taken(table: Table, columns: Columns) -> str:
    roles = {role: [name] for role, name in columns.items()} | status_columns(table, columns)
    taken = (
        f"{_ROLE_NAMES.get(role, role.replace('_', ' '))} = {' and '.join(names)}"
        for role, names in roles.items()
        if names
    )
    return f"{table.source}: {', '.join(taken)}"


def _missing(columns: Columns) -> list[str]:
    return [role for role in ("item", "user") if role not in columns] + (
        [] if "timestamp" in columns or "gap" in columns else ["timestamp"]
    )


def _missing_column(table: Table, columns: Columns) -> FileError:
    missing = _missing(columns)
    remedy = f"use {' and '.join(f'--{role}-column' for role in missing)} if it goes by another name"
    if missing == ["item"]:
        remedy = f"export a row for each item of an order, or {remedy}"
    names = " or ".join(_ROLE_NAMES[role] for role in missing).replace("product", "item (product)")
    return FileError(f"{table.source} has no {names} column, so {remedy}; {table.describe_columns()}.")


def _refuse_unreadable(rows: pl.DataFrame, sources: list[_Source]) -> None:
    for reason, column, problem in (
        (purchases.UNREADABLE_DATE, "date", "cannot be read as a date, such as 2024-01-31 14:05"),
        (purchases.UNREADABLE_QUANTITY, "count", "cannot be read as a quantity, such as 2 or 0.5"),
    ):
        unreadable = rows.filter(pl.col("reason") == reason).select("table", "row", column).sort("table", "row")
        if unreadable.height:
            table, row, text = unreadable.row(0)
            others = f" (nor can {unreadable.height - 1:,} more)" if unreadable.height > 1 else ""
            raise FileError(f"{sources[table][0].source}, row {row}: {text[:60]!r} {problem}{others}.")


def _skipped_rows(rows: pl.DataFrame, sources: list[_Source]) -> pl.DataFrame:
    skipped = rows.select("table", "row", "reason").drop_nulls().sort("table", "row")
    parts = []
    for number, (table, _) in enumerate(sources):
        own = skipped.filter(pl.col("table") == number)
        where = own.with_columns(file=pl.lit(table.source)).select("file", "row", pl.col("reason").cast(pl.String))
        cells = table.cells[own["row"] - table.first_row].cast(pl.String)
        names = [*where.columns, *cells.columns]
        columns = [*where.get_columns(), *cells.get_columns()]
        parts.append(name_columns(pl.DataFrame({str(index): each for index, each in enumerate(columns)}), names))
    return pl.concat(parts, how="diagonal")


def _remarks(bought: pl.DataFrame, sources: list[_Source]) -> Iterator[str]:
    statuses: set[str] = set()
    for number, (table, columns) in enumerate(sources):
        found = status_columns(table, columns)
        for name in (*found["status"], *found["line_status"], *found["event"]):
            kept = bought["row"].filter(bought["table"] == number) - table.first_row
            values = table.cells.get_column(name).gather(kept).unique().to_frame("status")
            statuses.update(values.select(stated(pl.col("status"))).to_series().drop_nulls())
    if statuses:
        shown = ", ".join(map(repr, sorted(statuses)[:_SHOWN_STATUSES]))
        yield f"Statuses taken as purchases: {shown}{' and more' if len(statuses) > _SHOWN_STATUSES else ''}."
    spans = bought.group_by(purchases.BASKET).agg(span=pl.col("timestamp").max() - pl.col("timestamp").min())
    if long := spans.filter(pl.col("span") > pl.duration(days=1)).height:
        yield f"Orders with lines more than a day apart, each dated by its first: {long:,}."
