"""What a row's statuses and flags say of it. Any one of them is enough."""

import polars as pl

from nextbasket.orders.cells import YES, on_distinct, stated, word
from nextbasket.orders.columns import STATUS_NAMES, Columns, all_columns, name_key
from nextbasket.orders.tables import Table

_CANCELLED = (
    r"^(wc|order|fully)?(cancel(l?ed|lation|l?edby.*)?|refund(ed)?|return(ed)?|void(ed)?|expired|chargeback"
    r"|storniert|storno|erstattet|rückerstattet)$"
)
# Such an order may yet be paid, so it is passed over but not cancelled.
_UNPAID = r"^(wc|payment|checkout)?(failed|declined|draft|abandoned|trash|fehlgeschlagen)$"
_FLAGGED = f"^({'|'.join(YES)}|(fully)?(refunded|returned))$"
_NEVER = r"^19(69|70)(\D|0101)|^\w+[-/. ]+\w+[-/., ]+19(69|70)\b"  # the time 0, in any zone


def status_columns(table: Table, columns: Columns) -> dict[str, list[str]]:
    """Each role's columns. `columns` has a status only if an option named one."""
    free = [name for name in table.cells.columns if name not in columns.values()]
    found = {
        role: [name for name in all_columns(free, names) if not _is_a_place(table.cells.get_column(name))]
        for role, names in STATUS_NAMES.items()
    }
    if "status" in columns:
        found["status"].insert(0, columns["status"])
    return found


def status_marks(table: Table, columns: Columns) -> dict[str, pl.Expr]:
    """`line_cancelled`, `order_cancelled`, `unpaid` and `returned`."""
    found = status_columns(table, columns)

    def says(role: str, pattern: str) -> pl.Expr:
        def holds(cell: pl.Expr) -> pl.Expr:
            matches = word(cell).str.contains(pattern)
            return matches & ~stated(cell).str.contains(_NEVER) if role == "cancelled_at" else matches

        answers = (on_distinct(table.cells.get_column(name), holds).fill_null(False) for name in found[role])
        return pl.any_horizontal(pl.lit(False), *map(pl.lit, answers))

    line = says("line_status", _CANCELLED) | says("cancelled_flag", _FLAGGED)
    order = says("status", _CANCELLED) | says("cancelled_at", "[1-9]")
    return {
        "line_cancelled": line | order,
        "order_cancelled": order if "item" in columns else order | line,
        "unpaid": says("status", _UNPAID) | says("line_status", _UNPAID),
        "returned": says("event", _CANCELLED),
    }


def _is_a_place(values: pl.Series) -> bool:
    """`state` is part of an address unless it says that some order is no purchase."""
    if name_key(values.name) != "state":
        return False
    return not pl.select(word(pl.lit(values.unique())).str.contains(f"{_CANCELLED}|{_UNPAID}").any()).item()
