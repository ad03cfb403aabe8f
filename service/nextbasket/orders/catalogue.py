"""Catalogue files: what the shop says about its items."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nextbasket.limits import MAX_ID_LENGTH
from nextbasket.orders.cells import YES, stated, word
from nextbasket.orders.columns import Columns, catalogue_columns, catalogue_keys, find_column
from nextbasket.orders.numbers import is_positive
from nextbasket.orders.options import DEFAULT_OPTIONS, FileError, ReadOptions
from nextbasket.orders.rows import category_text, id_columns, name_text
from nextbasket.orders.tables import Table, read_tables
from nextbasket.shop.catalogue import ItemFacts

_TEXTS = ("name", "category")
_FLAGS = ("available", "recommendable")
_NO = ("false", "f", "no", "n", "nein", "non", "falsch", "faux", "unavailable", "outofstock", "soldout", "discontinued")
_ANSWERS = dict.fromkeys((*YES, "available", "instock", "onbackorder", "backorder", "preorder"), True)
_ANSWERS |= dict.fromkeys(_NO, False)


@dataclass(frozen=True)
class CatalogueFile:
    source: str
    columns: Columns
    items: list[ItemFacts]
    matches: int | None  # how many of its items were sold; None without orders to compare with

    def describe(self) -> str:
        names = {"item": "product", "spare_item": "product without SKU"}
        taken = ", ".join(f"{names.get(role, role)} = {name}" for role, name in self.columns.items())
        matches = "" if self.matches is None else f"; in the orders: {self.matches:,}"
        unavailable = sum(item.available is False for item in self.items)
        return f"{self.source}: {taken}\nCatalogue items: {len(self.items):,}{matches}; unavailable: {unavailable:,}."


def read_catalogue(paths: Sequence[Path], options: ReadOptions = DEFAULT_OPTIONS) -> list[ItemFacts]:
    """An empty cell says nothing. Of two rows that speak of one item, the later wins."""
    tables = [_table(path, options) for path in paths]
    return _merged([_facts(table, catalogue_columns(table.cells.columns, options)) for table in tables])


def match_catalogue(path: Path, options: ReadOptions, sold: Set[str], used: Sequence[str] = ()) -> CatalogueFile:
    """Read a catalogue by the ids that orders go by. `sold` has those ids, and `used` the columns that held them."""
    table = _table(path, options)
    header = table.cells.columns
    preferred = [found for name in used if (found := find_column(header, name))]

    def merit(key: str) -> tuple[bool, int]:
        ids = pl.select(id_columns(table, catalogue_columns(header, options, key))["item_id"]).to_series()
        matches = len(sold & set(ids))
        return key in preferred and matches > 0, matches

    key = max([*preferred, *catalogue_keys(header)], key=merit, default=None)
    columns = catalogue_columns(header, options, key)
    items = _merged([_facts(table, columns)])
    matches = sum(item.item_id in sold for item in items) if sold else None
    return CatalogueFile(table.source, columns, items, matches)


def _table(path: Path, options: ReadOptions) -> Table:
    sheets = [(table, catalogue_columns(table.header, options)) for table in read_tables(path, options)]
    table, columns = max(sheets, key=lambda sheet: ("item" in sheet[1], len(sheet[1])))
    table.refuse_nested(columns)
    if "item" not in columns:
        raise FileError(f"{path} has no item column, such as item_id or sku; {table.describe_columns()}.")
    return table


def _merged(parts: list[pl.DataFrame]) -> list[ItemFacts]:
    if not parts:
        return []
    facts = pl.concat(parts).group_by("item_id", maintain_order=True).agg(pl.all().drop_nulls().last())
    return [ItemFacts(*row) for row in facts.rows()]


def _facts(table: Table, columns: Columns) -> pl.DataFrame:
    cells = {role: pl.lit(None, pl.String) for role in (*_TEXTS, *_FLAGS)}
    cells |= {role: pl.lit(table.cells.get_column(name)) for role, name in columns.items()}
    rows = table.cells.select(**id_columns(table, columns), **{role: cells[role] for role in (*_TEXTS, *_FLAGS)})
    rows = rows.with_row_index("row", table.first_row).filter(table.filled_rows())

    item_id = pl.col("item_id")
    checks = [
        (item_id.is_null(), pl.col("name").fill_null(""), "has no item id"),
        (pl.col("ruined"), item_id, "is an id that a spreadsheet has ruined; export it again as text"),
        (item_id.str.len_chars() > MAX_ID_LENGTH, item_id, f"begins an id of over {MAX_ID_LENGTH} characters"),
    ]
    for flag in _FLAGS:
        cell = pl.col(flag)
        checks.append((stated(cell).is_not_null() & _answer(cell).is_null(), cell, f"is no yes or no for {flag}"))
    says_something = pl.any_horizontal(stated(pl.col(role)).is_not_null() for role in ("item_id", *_TEXTS, *_FLAGS))
    for fails, value, problem in checks:
        for row, text in rows.filter(fails, says_something).select("row", value.cast(pl.String)).head(1).rows():
            raise FileError(f"{table.source}, row {row}: {text[:60]!r} {problem}.")
    return rows.drop_nulls("item_id").select(
        item_id,
        name_text(pl.col("name")).alias("name"),
        category_text(pl.col("category")).alias("category"),
        *(_answer(pl.col(role)).alias(role) for role in _FLAGS),
    )


def _answer(cell: pl.Expr) -> pl.Expr:
    """Yes or no, in words or as a count of stock."""
    in_words = word(cell).replace_strict(_ANSWERS, default=None, return_dtype=pl.Boolean)
    return pl.coalesce(is_positive(stated(cell)), in_words)
