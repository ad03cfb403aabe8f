"""Files with a row for each order and a list of its items in one cell. A product's name may hold commas too."""

from collections.abc import Sequence

import polars as pl

from nextbasket.orders.cells import stated
from nextbasket.orders.column_words import concepts
from nextbasket.orders.columns import LINE_ROLES, Columns
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.table import Table
from nextbasket.orders.writer import is_export
from nextbasket.platforms.words import squashed

_SEPARATORS = {",": ",", ";": ";", "|": "|", "newline": "\n"}
_COUNT_BEFORE = r"^(\d+)(?:\s?×\s?|\s?x\s)"  # 2 x Tea
_COUNT_AFTER = r"\s(?:[x×]\s?(\d+)|\([x×](\d+)\))$"  # Tea x 2
_SAMPLE_ROWS = 5_000


def split_item_lists(table: Table, columns: Columns, options: ReadOptions) -> tuple[Table, Columns]:
    if "item" not in columns or options.item_separator == "none":
        return table, columns
    if options.item_separator is None:
        _refuse_lists(table, columns)
        return table, columns
    separator = _SEPARATORS.get(options.item_separator, options.item_separator)
    lists = {
        role: pl.select(_entries(pl.lit(table.cells.get_column(name)), separator)).to_series()
        for role, name in columns.items()
        if role in LINE_ROLES
    }
    sizes = lists["item"].list.len().fill_null(0)
    # A column with an entry for each item is split too. Any other speaks of the whole order.
    parallel = {role: each for role, each in lists.items() if (each.list.len().fill_null(0) == sizes).all()}
    lines = pl.DataFrame(parallel).with_row_index("order").explode(*parallel, empty_as_null=True)
    item = pl.col("item")
    count = pl.coalesce(item.str.extract(_COUNT_BEFORE), *(item.str.extract(_COUNT_AFTER, group) for group in (1, 2)))
    bare = item.str.replace(_COUNT_BEFORE, "").str.replace(_COUNT_AFTER, "")
    if "quantity" not in parallel:
        same = [role for role in parallel if columns[role] == columns["item"]]
        lines = lines.with_columns(quantity=count.fill_null("1"), **dict.fromkeys(same, bare))
        columns = columns | {"quantity": f"counts in {columns['item']}"}
    columns = {role: name for role, name in columns.items() if role in lines or role not in LINE_ROLES}
    cells = {columns[role]: values for role, values in lines.drop("order").to_dict().items()}
    return table.take(lines["order"]).with_cells(**cells), columns


def _entries(cell: pl.Expr, separator: str) -> pl.Expr:
    """Also of a list as Python, JSON or PostgreSQL print it."""
    text = stated(cell).str.replace(r"(?s)^[\[{](.*)[\]}]$", "$1")
    entry = pl.element().str.strip_chars().str.replace(r"""^['"](.*)['"]$""", "$1")
    return text.str.split(separator).list.eval(entry.filter(entry != ""))


def _refuse_lists(table: Table, columns: Columns) -> None:
    name, sample = columns["item"], table.cells.head(_SAMPLE_ROWS)
    if is_export(sample):
        return
    if "basket" in columns and sample.get_column(columns["basket"]).drop_nulls().is_duplicated().any():
        return
    cells = sample.get_column(name).cast(pl.String).drop_nulls().unique(maintain_order=True)
    cells = cells.filter(~cells.str.contains(r"^[\d.,]+[eE]\+\d+$|^\d{1,3}(,\d{3})+$|^\d+,0+$"))  # numbers
    plural = squashed(name).endswith("s")
    holds_ids = not {"id", "sku"}.isdisjoint(concepts(name))
    for option, separator in _SEPARATORS.items():
        several = cells.filter(cells.str.contains(separator, literal=True))
        if several.is_empty():
            continue
        entries = pl.select(_entries(pl.lit(cells), separator)).to_series().to_list()
        printed = several.str.contains(r"^\[.*\]$").all()
        counted = several.str.contains(_COUNT_BEFORE).all() or several.str.contains(_COUNT_AFTER).all()
        of_ids = holds_ids and 3 * len(several) >= len(cells)
        if plural or printed or counted or of_ids or _entries_recur([each for each in entries if each]):
            raise FileError(
                f"{table.source}: the product column {name!r} seems to list several items in a cell, such as "
                f"{several[0][:80]!r}. Split them with --item-separator '{option}', or keep each cell as one product "
                "with --item-separator none."
            )


def _entries_recur(cells: Sequence[Sequence[str]]) -> bool:
    """An item comes first in one list and later in another. The `green` of `Tea, green` never comes first."""
    firsts = {entries[0] for entries in cells}
    lists = [entries for entries in cells if len(entries) > 1]
    return 4 * sum(not firsts.isdisjoint(entries[1:]) for entries in lists) >= len(lists) > 0
