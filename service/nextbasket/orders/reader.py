"""Order files in, baskets out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from nextbasket.orders import doubts, purchases
from nextbasket.orders.cells import quoted, stated
from nextbasket.orders.completing import date_by_gaps, inherit_from_orders, without_guests
from nextbasket.orders.dates import ORDER_NAMES, read_dates
from nextbasket.orders.header import name_columns
from nextbasket.orders.opening import open_sources
from nextbasket.orders.options import DEFAULT_OPTIONS, FileError, ReadOptions
from nextbasket.orders.overlaps import BASKET
from nextbasket.orders.prices import with_unit_prices
from nextbasket.orders.quantities import read_quantities
from nextbasket.orders.result import Orders
from nextbasket.orders.rows import table_rows
from nextbasket.orders.sources import Source
from nextbasket.orders.statuses import Statuses

_ROLE_NAMES = {
    "user": "customer",
    "basket": "order",
    "timestamp": "date",
    "item": "product",
    "spare_item": "product without SKU",
    "money": "amount",
    "phone": "customer without email",
    "line_status": "line status",
    "cancelled_flag": "cancelled",
    "gap": "days since prior order",
}


def read_orders(paths: Sequence[Path], options: ReadOptions = DEFAULT_OPTIONS) -> Orders:
    """Read the files as one history, or raise `FileError`."""
    sources, notes = open_sources(paths, options)
    statuses = [Statuses(source, options) for source in sources]
    parts = []
    for number, source in enumerate(sources):
        parts.append(table_rows(number, source, statuses[number], options))
        doubts.refuse_ruined_ids(source, int(parts[-1]["ruined"].sum()))
        notes += [_columns_taken(source, statuses[number]), *source.notes, *doubts.columns_passed_over(source, options)]
    rows = pl.concat(parts, how="diagonal")
    if rows.is_empty():
        raise FileError(f"There are no rows under the header of {', '.join(map(str, paths))}.")
    rows, guests = without_guests(rows)
    notes += [f"Customer {guest} has several emails or names, so its rows are guests'." for guest in guests]
    if "gap" in rows:
        rows = date_by_gaps(rows)
        notes.append("Dates are made up from the days between orders, starting in January 2017.")
    rows, date_order = _dated(rows, options, all(source.layout.month_first for source in sources))
    if date_order:
        notes.append(f"Dates are read {ORDER_NAMES[date_order]}.")
    rows = with_unit_prices(read_quantities(rows, options))
    rows, cancelled = purchases.judge(rows, [source.table.source for source in sources], options)
    _refuse_unreadable(rows, sources)

    bought = rows.filter(pl.col("reason").is_null())
    lines = purchases.basket_lines(bought)
    orders = Orders(
        lines=lines,
        cancelled=cancelled,
        items=purchases.latest_facts(bought),
        skipped=_skipped_rows(rows, sources),
        notes=[
            *notes,
            *_remarks(bought, sources, statuses),
            *doubts.customers_who_never_return(lines, sources, options),
        ],
        item_columns=tuple(source.columns["item"] for source in sources if "item" in source.columns),
        platform=next((source.layout.platform for source in sources if source.layout.platform), None),
        platform_ids=dict(pair for source in sources for pair in _platform_ids(source)),
    )
    if bought.is_empty() and not cancelled:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in orders.skip_reasons.items())
        raise FileError(f"No row of {', '.join(map(str, paths))} is a purchase ({reasons}).")
    return orders


def _dated(rows: pl.DataFrame, options: ReadOptions, month_first: bool) -> tuple[pl.DataFrame, str | None]:
    """1970-01-01 00:00 is how exports say "no date". Only in a history export is it a time like any other."""
    dated, date_order = read_dates(inherit_from_orders(rows), options, month_first)
    undated = dated["time_zero"] & ~dated["exported"]
    if not undated.any():
        return dated, date_order
    return read_dates(inherit_from_orders(rows.with_columns(pl.when(~undated).then("date"))), options, month_first)


def _platform_ids(source: Source) -> list[tuple[str, str]]:
    if not {"basket", "platform_id"} <= source.columns.keys():
        return []
    own_ids, ruined = source.table.ids(source.columns["platform_id"])
    pairs = pl.DataFrame({"basket_id": source.table.ids(source.columns["basket"])[0], "own_id": own_ids})
    return pairs.filter(~ruined).drop_nulls().unique().rows()


def _columns_taken(source: Source, statuses: Statuses) -> str:
    roles = {role: [name] for role, name in source.columns.items()} | statuses.columns
    taken = (
        f"{_ROLE_NAMES.get(role, role.replace('_', ' '))} = {' and '.join(names)}"
        for role, names in roles.items()
        if names
    )
    return f"{source.table.source}: {', '.join(taken)}"


def _refuse_unreadable(rows: pl.DataFrame, sources: list[Source]) -> None:
    for reason, column, problem in (
        (purchases.UNREADABLE_DATE, "date", "cannot be read as a date, such as 2024-01-31 14:05"),
        (purchases.UNREADABLE_QUANTITY, "count", "cannot be read as a quantity, such as 2 or 0.5"),
    ):
        unreadable = rows.filter(pl.col("reason") == reason).select("table", "row", column).sort("table", "row")
        if unreadable.height:
            number, _, text = unreadable.row(0)
            table = sources[number].table
            row = table.row_numbers(unreadable["row"].head(1)).item()
            others = f" (nor can {unreadable.height - 1:,} more)" if unreadable.height > 1 else ""
            raise FileError(f"{table.source}, row {row}: {text[:60]!r} {problem}{others}.")


def _skipped_rows(rows: pl.DataFrame, sources: list[Source]) -> pl.DataFrame:
    skipped = rows.select("table", "row", "reason").drop_nulls().sort("table", "row")
    parts = []
    for number, table in enumerate(source.table for source in sources):
        own = skipped.filter(pl.col("table") == number)
        where = own.with_columns(file=pl.lit(table.source), row=table.row_numbers(own["row"])).select(
            "file", "row", pl.col("reason").cast(pl.String)
        )
        cells = table.cells[own["row"]].cast(pl.String)
        names = [*where.columns, *cells.columns]
        columns = [*where.get_columns(), *cells.get_columns()]
        parts.append(name_columns(pl.DataFrame({str(index): each for index, each in enumerate(columns)}), names))
    return pl.concat(parts, how="diagonal")


def _remarks(bought: pl.DataFrame, sources: list[Source], statuses: list[Statuses]) -> Iterator[str]:
    taken: set[str] = set()
    for number, table in enumerate(source.table for source in sources):
        found = statuses[number].columns
        for name in (*found["status"], *found["line_status"], *found["event"]):
            kept = bought["row"].filter(bought["table"] == number)
            values = table.cells.get_column(name).gather(kept).unique().to_frame("status")
            taken.update(values.select(stated(pl.col("status"))).to_series().drop_nulls())
    if taken:
        yield f"Statuses taken as purchases: {quoted(sorted(taken))}."
    spans = bought.filter("numbered").group_by(BASKET).agg(span=pl.col("timestamp").max() - pl.col("timestamp").min())
    if long := spans.filter(pl.col("span") > pl.duration(days=1)).height:
        yield f"Orders with lines more than a day apart, each dated by its first: {long:,}."
