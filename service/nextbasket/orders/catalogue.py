"""Catalogue files: what the shop says about its items."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nextbasket.limits import MAX_BOOST, MAX_ID_LENGTH, MAX_ITEM_LOCATIONS
from nextbasket.orders.availability import availability_columns, read_answers, read_availability
from nextbasket.orders.cells import stated
from nextbasket.orders.columns import Columns, catalogue_columns, catalogue_keys, find_column
from nextbasket.orders.formats import read_tables
from nextbasket.orders.item_facts import as_item, fact_columns
from nextbasket.orders.options import DEFAULT_OPTIONS, FileError, ReadOptions
from nextbasket.orders.rows import id_columns
from nextbasket.orders.table import Table
from nextbasket.platforms.exports import Layout
from nextbasket.platforms.layouts import catalogue_layout
from nextbasket.shop.item import ItemFacts

_TOTAL = r"(?i)^((grand|sub) ?)?(totals?|totale|totaal|summe|gesamt|gesamtsumme|total général):?$"


@dataclass(frozen=True)
class CatalogueFile:
    source: str
    columns: Columns
    availability: list[str]  # the columns that say whether an item is on sale
    items: list[ItemFacts]
    matches: int | None  # how many of its items were sold; None without orders to compare with

    def describe(self) -> str:
        names = {"item": "product", "spare_item": "product without SKU"}
        taken = [f"{names.get(role, role)} = {name}" for role, name in self.columns.items()]
        taken.append(f"available = {' and '.join(self.availability) or 'no column'}")
        matches = "" if self.matches is None else f"; in the orders: {self.matches:,}"
        unavailable = sum(item.available is False for item in self.items)
        counts = f"Catalogue items: {len(self.items):,}{matches}; unavailable: {unavailable:,}."
        return f"{self.source}: {', '.join(taken)}\n{counts}"


def read_catalogue(paths: Sequence[Path], options: ReadOptions = DEFAULT_OPTIONS) -> list[ItemFacts]:
    """An empty cell says nothing. Of two rows that speak of one item, the later wins."""
    items: dict[str, ItemFacts] = {}
    for path in paths:
        for item in match_catalogue(path, options, set()).items:
            items[item.item_id] = item.over(items[item.item_id]) if item.item_id in items else item
    return list(items.values())


def match_catalogue(path: Path, options: ReadOptions, sold: Set[str], used: Sequence[str] = ()) -> CatalogueFile:
    """Read a catalogue by the ids that orders go by. `sold` has those ids, and `used` the columns that held them."""
    table, layout = _table(path, options)
    header = table.cells.columns
    preferred = [found for name in used if (found := find_column(header, name))]

    def merit(key: str) -> tuple[bool, int]:
        ids = pl.select(id_columns(table, catalogue_columns(header, options, key, layout.columns))["item_id"])
        matches = len(sold & set(ids.to_series()))
        return key in preferred and matches > 0, matches

    keys = [*preferred, *catalogue_keys(header), *filter(None, [layout.columns.get("name")])]
    columns = catalogue_columns(header, options, max(keys, key=merit) if sold and keys else None, layout.columns)
    availability = availability_columns(table, [name for name in header if name not in columns.values()], options)
    table = _item_rows(table, columns, layout, sold)
    rows = _facts(table, columns, availability, options)
    items = [as_item(row, table.source) for row in _merged(rows, layout).iter_rows(named=True)]
    matches = sum(item.item_id in sold for item in items) if sold else None
    return CatalogueFile(table.source, columns, availability, items, matches)


def _table(path: Path, options: ReadOptions) -> tuple[Table, Layout]:
    sheets = [(table, catalogue_columns(table.header, options)) for table in read_tables(path, options)]
    table, columns = max(sheets, key=lambda sheet: ("item" in sheet[1], len(sheet[1])))
    table.refuse_nested(columns)
    if "item" not in columns:
        raise FileError(f"{path} has no item column, such as item_id or sku; {table.describe_columns()}.")
    table = table.take(table.filled_rows().arg_true())
    layout = catalogue_layout(table.cells)
    return table.with_cells(**layout.cells), layout


def _item_rows(table: Table, columns: Columns, layout: Layout, sold: Set[str]) -> Table:
    """Without a report's totals, and the rows that a platform adds around its items."""
    item_id = id_columns(table, columns)["item_id"]
    texts = [stated(pl.lit(cells)) for cells in table.cells.iter_columns() if cells.dtype == pl.String]
    named = stated(pl.lit(table.cells[columns.get("name", columns["item"])]))
    says_total = pl.any_horizontal(False, *(text.str.contains(_TOTAL) for text in texts[:3]))
    is_total = pl.when(item_id.is_null()).then(says_total).otherwise(item_id.str.contains(_TOTAL))
    left_out = [is_total & (named.is_null() | named.str.contains(_TOTAL)), *layout.set_aside.values()]
    if layout.only_if_sold is not None:
        left_out.append(layout.only_if_sold & ~item_id.is_in(list(sold)))
    kept = table.cells.with_columns(kept=~pl.any_horizontal(left_out).fill_null(False))["kept"]
    return table.take(kept.arg_true())


def _facts(table: Table, columns: Columns, availability: list[str], options: ReadOptions) -> pl.DataFrame:
    recommendable = pl.lit(None, pl.Boolean)
    if "recommendable" in columns:
        recommendable = pl.lit(read_answers(table, columns["recommendable"], options))
    ids = id_columns(table, columns)
    rows = table.cells.select(
        row=table.row_numbers(pl.int_range(table.cells.height, eager=True)),
        item_id=ids["item_id"],
        ruined=ids["ruined"],
        available=read_availability(table, availability, options),
        recommendable=recommendable,
        location=table.ids(columns["location"])[0] if "location" in columns else pl.lit(None, pl.String),
        **fact_columns(table, columns, options),
    )
    item_id, successor, boost = pl.col("item_id"), pl.col("replaced_by"), pl.col("boost_text")
    says_something = pl.any_horizontal(pl.col("name", "categories", "available", "recommendable").is_not_null())
    sound_boost = pl.col("boost").is_between(0, MAX_BOOST, closed="right").fill_null(False)
    for fails, value, problem in (
        (item_id.is_null() & says_something, pl.col("name").fill_null(""), "has no item id"),
        (pl.col("ruined"), item_id, "is an id that a spreadsheet has ruined; export it again as text"),
        (item_id.str.len_chars() > MAX_ID_LENGTH, item_id, f"begins an id of over {MAX_ID_LENGTH} characters"),
        (successor.str.len_chars() > MAX_ID_LENGTH, successor, f"begins an id of over {MAX_ID_LENGTH} characters"),
        (boost.is_not_null() & ~sound_boost, boost, f"is no boost, which is above 0 and at most {MAX_BOOST:,}"),
        (
            pl.col("unavailable_at").list.len() > MAX_ITEM_LOCATIONS,
            item_id,
            f"has over {MAX_ITEM_LOCATIONS:,} locations",
        ),
    ):
        for row, text in rows.filter(fails).select("row", value).head(1).rows():
            raise FileError(f"{table.source}, row {row}: {text[:60]!r} {problem}.")
    return rows.drop_nulls("item_id")


def _merged(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """A row for each item."""
    available, location = pl.col("available"), pl.col("location")
    if layout.platform:  # a SKU that an archived product shares with a live one is the live one's
        rows = rows.sort(available.fill_null(True) & pl.col("item_id").is_duplicated(), maintain_order=True)
    merged = rows.group_by("item_id", maintain_order=True).agg(pl.all().drop_nulls().last())
    stocks = rows.drop_nulls(["location", "available"]).unique(
        ["item_id", "location"], keep="last", maintain_order=True
    )
    if not stocks["item_id"].is_duplicated().any():
        return merged
    # A row for each location: an item is on sale while one of them has it.
    lacking = location.filter(~available).head(MAX_ITEM_LOCATIONS)
    return merged.update(stocks.group_by("item_id").agg(available.any(), unavailable_at=lacking), on="item_id")
