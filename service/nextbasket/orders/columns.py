"""The choice of a column for each role: by an option, by the platform, by a known name, or by a name's words."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType

from nextbasket.orders.column_names import CATALOGUE_NAMES, NAMES, STATUS_NAMES
from nextbasket.orders.column_words import concepts, named_like
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.platforms.words import squashed

TAKEN_BACK_ROLES = ("cancelled_quantity", "refunded_quantity", "returned_quantity")
MONEY_ROLES = ("money", "price")
_PRODUCT_ROLES = ("item", "spare_item", "name", "variant", "line_type", "category")
LINE_ROLES = (*_PRODUCT_ROLES, "quantity", *TAKEN_BACK_ROLES, *MONEY_ROLES, "line_total", "discount")
INSTACART_ROLES = ("gap", "sequence", "weekday", "hour")

Columns = dict[str, str]  # role: the column's name in the file
_Chosen = Mapping[str, str | None]  # by a platform; None where the file has no such column
_NONE_CHOSEN: _Chosen = MappingProxyType({})


def known_names(options: ReadOptions) -> set[str]:
    """The names by which a header is told from a title."""
    common = {name for table in (NAMES, CATALOGUE_NAMES, STATUS_NAMES) for names in table.values() for name in names}
    return common | {squashed(name) for name in given_columns(options).values()}


def order_columns(header: Sequence[str], options: ReadOptions, chosen: _Chosen = _NONE_CHOSEN) -> Columns:
    wanted = given_columns(options)
    given = {role: found for role, name in wanted.items() if (found := _find_given(header, role, name))}
    free = _by_key([name for name in header if name not in given.values()])
    columns = {role: found for role in NAMES if (found := _first(free, NAMES[role]))}
    if "name" in free and (columns.get("item", ""), free["name"]) in pairwise(
        free.values()
    ):  # elsewhere it may be the customer's
        columns.setdefault("name", free["name"])
    columns = {role: name for role, name in (columns | dict(chosen)).items() if name and role not in wanted} | given
    _add_by_words(columns, header, settled={*wanted, *chosen})
    if "item" not in wanted:
        _let_names_stand_in(columns)
    if "user" not in wanted and "phone" in columns:
        columns.setdefault("user", columns["phone"])
    roles = (*NAMES, "status", "spare_item", "phone", "discount", "order_discount", "subtotal", "platform_id")
    unused = _roles_without_use(columns)
    return {role: columns[role] for role in roles if role in columns and role not in unused}


def _add_by_words(columns: Columns, header: Sequence[str], settled: set[str]) -> None:
    if "name" in columns:  # products that go by a known name keep it as their id
        settled.add("item")
    if "timestamp" in columns and columns["timestamp"] == columns.get("time") and "timestamp" not in settled:
        columns["timestamp"] = next(iter(named_like("timestamp", header)), columns["time"])
    for role in ("user", "phone", "timestamp", "item", "name", "basket", "quantity", "price", "category"):
        if role not in columns and role not in settled:
            free = [name for name in header if name not in columns.values()]
            if found := named_like(role, free):
                columns[role] = found[0]


def _roles_without_use(columns: Columns) -> list[str]:
    unused: list[str] = []
    if columns.get("money") == columns.get("quantity"):
        unused.append("money")
    if "item" not in columns:
        unused += LINE_ROLES
    if "price" in columns:
        unused.append("line_total")
    if squashed(columns.get("quantity", "")) == "quantityrefund":  # which is net already
        unused += TAKEN_BACK_ROLES
    if "name" not in columns or columns["name"] not in (columns.get("item"), columns.get("spare_item")):
        unused.append("variant")
    if columns.get("phone") != columns.get("user") and "email" not in concepts(columns.get("user", "")):
        unused.append("phone")
    if columns.get("time") == columns.get("timestamp"):
        unused.append("time")
    if "timestamp" in columns or not {"gap", "sequence", "basket"} <= columns.keys():
        unused += INSTACART_ROLES
    return unused


def catalogue_columns(
    header: Sequence[str], options: ReadOptions, key: str | None = None, chosen: _Chosen = _NONE_CHOSEN
) -> Columns:
    """`key` is the column of ids, where that was chosen by its values and no option names one."""
    free = _by_key(header)
    columns = {role: found for role, names in CATALOGUE_NAMES.items() if (found := _first(free, names))}
    columns = {role: name for role, name in (columns | dict(chosen)).items() if name}
    for role in ("item", "name", "category", "price"):
        if role not in columns and (
            like := named_like(role, [name for name in header if name not in columns.values()])
        ):
            columns[role] = like[0]
    if options.item_column and (given := find_column(header, options.item_column)):
        return columns | {"item": given}
    if key:
        columns["item"] = key
    _let_names_stand_in(columns)
    return columns


def catalogue_keys(header: Sequence[str]) -> list[str]:
    """The columns by which orders may know a catalogue's items, best first."""
    ids, names = (all_columns(header, CATALOGUE_NAMES[role]) + named_like(role, header) for role in ("item", "name"))
    return list(dict.fromkeys(ids + names))


def candidates(role: str, header: Sequence[str]) -> list[str]:
    """Every column that could have a role in an order file, best first."""
    return list(dict.fromkeys(all_columns(header, NAMES[role]) + named_like(role, header)))


def all_columns(header: Sequence[str], names: Sequence[str]) -> list[str]:
    keys = {column: squashed(re.sub(r" \(\d+\)$", "", column)) for column in header}  # a repeated name has a number
    return [column for name in names for column, key in keys.items() if key == name]


def given_columns(options: ReadOptions) -> Columns:
    roles = ("user", "basket", "timestamp", "item", "quantity", "status")
    return {role: name for role in roles if (name := getattr(options, f"{role}_column"))}


def check_given_columns(header: Sequence[str], options: ReadOptions) -> None:
    for role, name in given_columns(options).items():
        if not _find_given(header, role, name):
            raise FileError(f"There is no column {name!r} for --{role}-column; {columns_found(header)}.")


def find_column(header: Sequence[str], name: str) -> str | None:
    return name if name in header else _by_key(header).get(squashed(name))


def without_number(name: str) -> str:
    """`Item 2 SKU` is `Item SKU`."""
    return re.sub(r"[ _#-]*(?<![\d(])\d{1,4}(?![\d)])", "", name, count=1).strip(" _") or name


def columns_found(header: Sequence[str]) -> str:
    listed = ", ".join(repr(name[:40]) for name in header[:100])
    return f"the columns found are {listed}{' and more' if len(header) > 100 else ''}"


def _find_given(header: Sequence[str], role: str, name: str) -> str | None:
    """`Item 1 SKU` also names the one column that such numbered ones were stacked into."""
    stacked = find_column(header, without_number(name)) if role in LINE_ROLES else None
    return find_column(header, name) or stacked


def _let_names_stand_in(columns: Columns) -> None:
    """A product is known by its name where there is no column of ids, or where a shop left its SKU empty."""
    if "name" in columns and squashed(columns.setdefault("item", columns["name"])).endswith("sku"):
        columns["spare_item"] = columns["name"]


def _by_key(header: Sequence[str]) -> dict[str, str]:
    return {squashed(name): name for name in header} | {squashed(name): name for name in reversed(header)}


def _first(free: dict[str, str], names: Sequence[str]) -> str | None:
    return next((free[name] for name in names if name in free), None)
