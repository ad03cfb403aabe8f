"""Files with a row for each order and columns for each of its items."""

import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from nextbasket.orders.cells import NO, YES, stated, word
from nextbasket.orders.columns import LINE_ROLES, order_columns, without_number
from nextbasket.orders.options import DEFAULT_OPTIONS, FileError, ReadOptions
from nextbasket.orders.table import Table


def one_row_an_item(table: Table, options: ReadOptions) -> Table:
    if options.column_per_product:
        return _stack_products(table, options)
    numbered: defaultdict[int, dict[str, str]] = defaultdict(dict)  # number: {name without it: name}
    for name in table.cells.columns:
        if number := re.search(r"(?<![\d(])\d{1,4}(?![\d)])", name):
            numbered[int(number[0])][without_number(name)] = name
    if not numbered or table.headerless:
        return table
    stems = list(dict.fromkeys(stem for names in numbered.values() for stem in names))
    roles = order_columns(stems, options)
    plain = order_columns([name for name in table.cells.columns if name == without_number(name)], DEFAULT_OPTIONS)
    named = options.item_column and without_number(options.item_column) != options.item_column
    if "item" not in roles or not (named or "item" not in plain):
        return table
    if roles["item"] in (without_number(name or "") for name in (options.user_column, options.timestamp_column)):
        return table  # all its columns are numbered, as in `field 1`, `field 2`
    stems = list(dict.fromkeys(name for role, name in roles.items() if role in LINE_ROLES))
    lines = [names for names in numbered.values() if roles["item"] in names]
    # A plain quantity or price beside them is the whole order's.
    used = [names[stem] for names in lines for stem in stems if stem in names]
    rest = table.cells.drop(*used, *stems, *(plain[role] for role in LINE_ROLES if role in plain), strict=False)
    empty = pl.repeat(None, rest.height, dtype=pl.String, eager=True)
    parts = [
        pl.DataFrame({stem: table.cells[names[stem]].cast(pl.String) if stem in names else empty for stem in stems})
        for names in lines
    ]
    identity = {roles[role] for role in ("item", "name") if role in roles}
    return _stacked(
        table, rest, parts, pl.any_horizontal(stated(pl.nth(stems.index(n))).is_not_null() for n in identity)
    )


def _stack_products(table: Table, options: ReadOptions) -> Table:
    """Each column without a role is a product, and holds its quantity, or yes or no."""
    roles = order_columns(table.cells.columns, options)
    kept = {name for role, name in roles.items() if role not in LINE_ROLES}
    products = [name for name in table.cells.columns if name not in kept]
    if not products:
        raise FileError(f"{table.source} has no columns of products; {table.describe_columns()}.")
    cell = pl.col("quantity")
    quantity = pl.when(word(cell).is_in(YES) & ~stated(cell).str.contains(r"\d")).then(pl.lit("1")).otherwise(cell)
    parts = [
        pl.DataFrame({"quantity": table.cells[name].cast(pl.String)}).select(
            quantity.alias("quantity"), item_id=pl.lit(name)
        )
        for name in products
    ]
    bought = ~(word(cell).is_in(NO) | word(cell).str.contains("^0+$"))
    return _stacked(table, table.cells.drop(products), parts, bought)


def _stacked(table: Table, rest: pl.DataFrame, parts: list[pl.DataFrame], is_line: pl.Expr) -> Table:
    """Each part has a row for each order, and `rest` the orders' own columns."""
    orders = pl.int_range(table.cells.height, eager=True).alias("")
    filled = table.filled_rows()
    lines = pl.concat(part.with_columns(orders).filter(is_line & filled) for part in parts).sort(
        "", maintain_order=True
    )
    return replace(table, cells=rest).take(lines[""]).with_cells(**lines.drop("").to_dict())
