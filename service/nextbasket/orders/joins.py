"""Files that complete each other: orders, their lines, and their customers."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from nextbasket.orders.column_words import concepts
from nextbasket.orders.columns import candidates, find_column
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.sources import Source


def pair_orders_with_lines(sources: Sequence[Source]) -> list[Source]:
    """Have a file of orders go by the same order id as the files of lines, which lack a customer or a date."""
    keys = [each.columns["basket"] for each in sources if each.missing and {"basket", "item"} <= each.columns.keys()]
    if not keys:
        return list(sources)
    described = not any(each.missing == ["item"] for each in sources)

    def paired(source: Source) -> Source:
        columns, header = source.columns, source.table.cells.columns
        # An order's `description` is no product.
        if described and not source.missing and concepts(columns["item"]) == ("name",):
            columns = {role: name for role, name in columns.items() if role not in ("item", "name")}
        if "item" in columns or "timestamp" not in columns:
            return source
        key = find_column(header, keys[0]) or find_column(header, "id") or columns.get("basket")
        return replace(source, columns=columns | {"basket": key}) if key else source

    return [paired(source) for source in sources]


def join_customers(sources: Sequence[Source], options: ReadOptions) -> list[Source]:
    """Take the customer from a file of customers, where one is given. It leaves the list."""
    people = [each for each in sources if _holds_customers(each)]
    rest = [each for each in sources if not _holds_customers(each)]
    for customers in people:
        joined = [_with_customers(source, customers, options) for source in rest]
        if all(new is old for new, old in zip(joined, rest, strict=True)):
            joined.append(customers)  # to be refused for the columns that it lacks
        rest = joined
    return rest


def _holds_customers(source: Source) -> bool:
    return "user" in source.columns and source.columns.keys().isdisjoint(("item", "basket"))


def _with_customers(source: Source, customers: Source, options: ReadOptions) -> Source:
    header = customers.table.cells.columns
    links = candidates("user", source.table.cells.columns)
    shared = [(link, key) for link in links if (key := find_column(header, link))]
    if not shared and links and (key := find_column(header, "id")):
        shared = [(links[0], key)]
    if not shared:
        return source
    link, key = shared[0]
    others = [name for name in candidates("user", header) if name != key]
    person = next((name for name in others if "unique" in concepts(name)), None)
    if options.user_column:
        person = find_column(header, options.user_column)
    elif person is None and others:
        raise FileError(
            f"{customers.table.source} lists customers; say which column is the person with "
            + " or ".join(f"--user-column {name!r}" for name in (*others, link))
            + "."
        )
    if person is None or person == key:
        return replace(source, notes=(*source.notes, f"{customers.table.source} is left out: it is not needed."))
    pairs = pl.DataFrame({"key": customers.table.ids(key)[0], "person": customers.table.cells[person]})
    pairs = pairs.drop_nulls().unique(maintain_order=True)
    if doubled := pairs["key"].filter(pairs["key"].is_duplicated()).head(1).to_list():
        raise FileError(
            f"{customers.table.source}: {key!r} {doubled[0]!r} has several values of {person!r}; keep one row for "
            f"each customer, or use --user-column {link!r}."
        )
    found = source.table.ids(link)[0].to_frame("key").join(pairs, on="key", how="left", maintain_order="left")
    note = f"{customers.table.source}: joined on {key}, for the customer."
    table = source.table.with_cells(**{person: found["person"]})
    return replace(source, table=table, columns=source.columns | {"user": person}, notes=(*source.notes, note))
