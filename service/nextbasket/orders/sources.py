"""A table of an order file, with a row for each line and a role for each column that matters."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import polars as pl

from nextbasket.orders.cells import on_distinct, stated
from nextbasket.orders.columns import Columns, find_column, given_columns, order_columns
from nextbasket.orders.item_lists import split_item_lists
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.table import Table
from nextbasket.orders.wide import one_row_an_item
from nextbasket.platforms.exports import Layout
from nextbasket.platforms.layouts import order_layout

_ORDER_ROLES = ("basket", "user", "phone", "currency")
_LAST_DAY_NUMBER = 9_999  # a spreadsheet's own day numbers are far higher


@dataclass(frozen=True)
class Source:
    table: Table
    columns: Columns
    layout: Layout
    notes: tuple[str, ...] = ()

    @property
    def missing(self) -> list[str]:
        """The roles without which its rows are no order lines."""
        found = {*self.columns, "timestamp"} if "gap" in self.columns else self.columns
        return [role for role in ("item", "user", "timestamp") if role not in found]

    @property
    def unused(self) -> list[str]:
        return [name for name in self.table.cells.columns if name not in self.columns.values()]


def as_source(table: Table, options: ReadOptions) -> Source:
    table = one_row_an_item(table, options)
    layout = order_layout(table.cells)
    table = table.with_cells(**layout.cells)
    columns = order_columns(table.cells.columns, options, layout.columns)
    table = _fill_orders(table, columns, layout, options)
    table, columns = split_item_lists(table, columns, options)
    return _date_day_numbers(Source(table, columns, layout), options)


def _fill_orders(table: Table, columns: Columns, layout: Layout, options: ReadOptions) -> Table:
    """Copy what stands on an order's first row only to its other rows."""
    key = layout.order_key
    if key is None and options.basket_column:
        key = order_columns(table.cells.columns, replace(options, basket_column=None)).get("basket")
    if key and (key != columns.get("basket") or layout.order_key):
        names = {columns[role] for role in _ORDER_ROLES if role in columns} - {key}
        return table.with_cells(**{name: _filled(table.cells[name], [table.cells[key]]) for name in names})
    if len({columns.get(role) for role in ("basket", "user", "timestamp")} - {None}) == 3:
        basket, user, time = (table.cells[columns[role]] for role in ("basket", "user", "timestamp"))
        if _text(basket).has_nulls():  # one customer at one moment is one order
            moment = _text(time).str.extract(r"^(.*:.*)$")
            return table.with_cells(**{basket.name: _filled(basket, [user, moment])})
    return table


def _filled(cells: pl.Series, keys: list[pl.Series]) -> pl.Series:
    """An empty cell takes the value of the rows with the same keys, if they agree on one."""
    own = _text(cells)
    if own.null_count() in (0, len(own)):
        return cells
    rows = pl.DataFrame({f"key {number}": _text(key) for number, key in enumerate(keys)})
    known = rows.with_columns(value=own).drop_nulls().unique().unique(rows.columns, keep="none")
    return own.fill_null(rows.join(known, on=rows.columns, how="left", maintain_order="left")["value"])


def _text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).replace("", None)


def _date_day_numbers(source: Source, options: ReadOptions) -> Source:
    """Give dates to a column that counts days, or that has the day of a month which other columns name."""
    table, name = source.table, source.columns.get("timestamp")
    if name is None or table.cells.schema[name].is_temporal():
        return source
    day = pl.col("day")
    days = table.cells.select(day=stated(pl.lit(table.cells.get_column(name).head(1_000)))).drop_nulls()
    is_day_number = day.cast(pl.Float64, strict=False).is_between(0, _LAST_DAY_NUMBER).fill_null(False)
    if not days.select(is_day_number.all() & (day != "0").any()).item():
        return source
    year, month = (find_column(source.unused, part) for part in ("year", "month"))
    if year and month and not options.first_day:
        parts = [pl.lit(table.ids(part)[0]) for part in (year, month, name)]
        return replace(source, table=table.with_cells(**{name: pl.concat_str(parts, separator="-")}))
    first_day = options.first_day or source.layout.first_day
    if first_day is None:
        other = "" if "timestamp" in given_columns(options) else ", or name the column of dates with --timestamp-column"
        raise FileError(
            f"{table.source}: the column {name!r} holds numbers such as {days.item(0, 0)!r}, which are no dates. "
            f"If they count days, give the date of day 1 with --first-day 2024-01-01{other}."
        )
    try:
        day_zero = date.fromisoformat(first_day) - timedelta(days=1)
    except (ValueError, OverflowError) as error:
        raise FileError(f"--first-day {first_day!r} is no date such as 2024-01-01.") from error

    def dated(cell: pl.Expr) -> pl.Expr:
        number = stated(cell).cast(pl.Float64, strict=False)
        count = pl.when(number.is_between(0, _LAST_DAY_NUMBER)).then(number).cast(pl.Int64)
        return (pl.lit(day_zero) + pl.duration(days=count)).cast(pl.String).fill_null(stated(cell))

    note = f"Dates are made up from the numbers in {name!r}, with {first_day} as day 1 (--first-day changes that)."
    dates = on_distinct(table.cells.get_column(name), dated)
    return replace(source, table=table.with_cells(**{name: dates}), notes=(note,))
