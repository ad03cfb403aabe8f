"""A catalogue's cells as the facts of items."""

from typing import Any

import msgspec
import polars as pl

from nextbasket import limits
from nextbasket.errors import InvalidInputError
from nextbasket.orders.cells import clean_text, stated
from nextbasket.orders.columns import Columns
from nextbasket.orders.numbers import read_amounts
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.rows import category_text, name_text
from nextbasket.orders.table import Table
from nextbasket.platforms.words import squashed
from nextbasket.shop.item import ItemFacts, check_attributes

_CARD_ROLES = ("url", "image", "brand")
_LIST_ENTRY = r"(?:\\,|[^,;|])+"


def fact_columns(table: Table, columns: Columns, options: ReadOptions) -> dict[str, pl.Expr]:
    """All but the id and the two answers of yes or no."""

    def cell(role: str) -> pl.Expr:
        return pl.lit(table.cells[columns[role]]) if role in columns else pl.lit(None, pl.String)

    def number(role: str) -> pl.Expr:
        if role not in columns:
            return pl.lit(None, pl.Float64)
        return pl.lit(read_amounts(table.cells[columns[role]], table.separator, options))

    def item_ids(role: str) -> pl.Expr:
        return pl.lit(table.ids(columns[role])[0]) if role in columns else pl.lit(None, pl.String)

    no_list = pl.lit(None, pl.List(pl.String))
    return {
        "name": name_text(cell("name")),
        "categories": _categories(table.cells[columns["category"]]) if "category" in columns else no_list,
        "price": pl.when(number("price").is_between(0, limits.MAX_PRICE)).then(number("price")),
        "group": item_ids("group").str.head(limits.MAX_ID_LENGTH),
        "replaced_by": item_ids("replaced_by"),
        "boost": number("boost"),
        "boost_text": stated(cell("boost")),
        "unavailable_at": _tidied(_entries(cell("unavailable_at"))) if "unavailable_at" in columns else no_list,
        # Other programs have a column of this name too, for text such as `Size: L`.
        "attributes": pl.when(stated(cell("attributes")).str.starts_with("{")).then(stated(cell("attributes"))),
        **{role: clean_text(cell(role)) for role in _CARD_ROLES},
    }


def as_item(row: dict[str, Any], source: str) -> ItemFacts:
    categories, card = row["categories"] or [None], {role: row[role] for role in _CARD_ROLES if row[role]}
    try:
        item = ItemFacts(
            row["item_id"],
            category=categories[0],
            categories=tuple(categories[: limits.MAX_ITEM_CATEGORIES]) if len(categories) > 1 else None,
            attributes=msgspec.json.decode(row["attributes"], type=dict) | card if row["attributes"] else card or None,
            unavailable_at=None if row["unavailable_at"] is None else tuple(row["unavailable_at"]),
            **{
                name: row[name]
                for name in ("name", "available", "recommendable", "price", "group", "replaced_by", "boost")
            },
        )
        if item.attributes:
            check_attributes(item, "attributes")
    except (msgspec.DecodeError, RecursionError, InvalidInputError) as error:
        raise FileError(f"{source}: the attributes of {row['item_id']!r} cannot be stored: {error}") from error
    return item


def _categories(cells: pl.Series) -> pl.Expr:
    """`Shirts, Sale` is two. Under a singular name it may be one, like `Food, Drink & Tobacco`."""
    if cells.dtype.is_nested():
        return _tidied(pl.lit(cells))
    whole = pl.select(category_text(pl.lit(cells))).to_series()
    lists = pl.select(_entries(pl.lit(whole.unique()))).to_series().drop_nulls().to_list()
    alone = {entries[0] for entries in lists if len(entries) == 1}
    mixed = [not alone.isdisjoint(entries) for entries in lists if len(entries) > 1]
    several = squashed(cells.name).endswith(("s", "en")) or 2 * sum(mixed) > len(mixed)
    return _tidied(_entries(pl.lit(whole)) if several else pl.concat_list(pl.lit(whole)))


def _entries(cell: pl.Expr) -> pl.Expr:
    entry = pl.element().str.replace_all(r"\,", ",", literal=True).str.strip_chars()
    return stated(cell).str.extract_all(_LIST_ENTRY).list.eval(entry)


def _tidied(lists: pl.Expr) -> pl.Expr:
    """Null for an empty list, since an empty cell says nothing."""
    entry = pl.element().str.head(limits.MAX_TEXT_LENGTH)
    tidy = lists.list.eval(entry.filter(entry != "")).list.unique(maintain_order=True)
    return pl.when(tidy.list.len() > 0).then(tidy)
