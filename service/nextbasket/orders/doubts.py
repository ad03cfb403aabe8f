"""Signs that a file was misunderstood. Most give a note; those that would corrupt the history stop the read."""

from collections.abc import Iterator, Sequence

import polars as pl

from nextbasket.orders.column_words import concepts
from nextbasket.orders.columns import candidates
from nextbasket.orders.numbers import is_negative
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.sources import Source
from nextbasket.platforms.words import squashed

_NOT_BOUGHT = {"stock", "pack", "per", "min", "max", "available", "weight", "price", "unit", "measure"}
# With this many orders over this many days, some customer of any shop has come back.
_SURE_ORDERS, _SURE_DAYS = 200, 90
_NOTED_ORDERS = 20


def columns_passed_over(source: Source, options: ReadOptions) -> Iterator[str]:
    """Notes on unused columns that look like a role that no column has."""
    table, columns = source.table, source.columns
    if "item" not in columns:
        return
    for name in source.unused:
        name_words = set(concepts(name))
        if squashed(name) in (squashed(columns["item"]) + number for number in "12"):
            raise FileError(
                f"{table.source}: {name!r} looks like another item of the order. If so, rename {columns['item']!r} "
                f"and its quantity to end in 1; if not, use --ignore-column {name!r}."
            )
        if "quantity" not in columns and "quantity" in name_words and name_words.isdisjoint(_NOT_BOUGHT):
            remedy = f"use --quantity-column {name!r}, or --ignore-column {name!r} if it is none"
            if pl.select(is_negative(pl.lit(table.cells[name].cast(pl.String).unique())).any()).item():
                raise FileError(f"{table.source}: {name!r} looks like a quantity, with returns in it; {remedy}.")
            yield f"Each row counts as one unit, but {name!r} looks like a quantity; {remedy}."
        if "basket" not in columns and {"order", "id"} <= name_words and name_words.isdisjoint(("product", "line")):
            yield f"A customer's day is a basket, but {name!r} looks like an order's id; use --basket-column {name!r}."
    if columns["item"] == columns.get("name") and not options.item_column:
        for name in candidates("item", source.unused)[:1]:
            yield f"Products go by their names, but {name!r} looks like their id; use --item-column {name!r}."


def refuse_ruined_ids(source: Source, ruined_rows: int) -> None:
    """A few such rows are skipped. Where most are, skipping would lose the history."""
    table = source.table
    if 2 * ruined_rows <= table.cells.height:
        return
    for role in ("basket", "user", "item"):
        name = source.columns.get(role)
        if name and 2 * (ruined := table.ids(name)[1]).sum() > table.cells.height:
            remedy = f"name another with --{role}-column"
            if role == "basket":
                remedy = f"use --ignore-column {name!r}, which makes each customer's day a basket"
            raise FileError(
                f"{table.source}: a spreadsheet has ruined the ids in {name!r}, such as "
                f"{table.cells[name].filter(ruined)[0]!r}; export that column again as text, or {remedy}."
            )


def customers_who_never_return(lines: pl.DataFrame, sources: Sequence[Source], options: ReadOptions) -> Iterator[str]:
    """Some platforms make a new customer id for every order."""
    named = [source for source in sources if "user" in source.columns]
    if options.user_column or lines.is_empty() or any(source.table.exact for source in named):
        return
    user_id, basket_id = pl.col("user_id"), pl.col("basket_id")
    if lines.select(((user_id == user_id.shift()) & (basket_id != basket_id.shift())).any()).item():
        return
    table, taken = named[0].table, named[0].columns["user"]
    problem = f"{table.source}: no value of {taken!r} has a second order, so it may be new with every order"
    keep = f"--user-column {taken!r} if it is the person"
    ids = table.ids(taken)[0]
    for other in candidates("user", named[0].unused):
        pairs = pl.DataFrame({"id": ids, "person": table.ids(other)[0]}).drop_nulls().unique()
        if "name" not in concepts(other) and pairs["person"].is_duplicated().any():
            raise FileError(f"{problem}, while values of {other!r} recur; use --user-column {other!r}, or {keep}.")
    orders = lines["user_id"].n_unique()
    days = lines.select((pl.max("timestamp") - pl.min("timestamp")).dt.total_days()).item()
    remedy = "name the person with --user-column, giving the file of customers too if they are in one"
    if orders >= _SURE_ORDERS and days >= _SURE_DAYS and taken != "user_id" and "email" not in concepts(taken):
        raise FileError(f"{problem}; {remedy}, or use {keep}.")
    if orders >= _NOTED_ORDERS:
        yield f"{problem}. If so, {remedy}."
