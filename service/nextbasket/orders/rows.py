"""The rows of every file, in one set of columns."""

from collections.abc import Callable

import polars as pl

from nextbasket.customers.ids import normalize_user_id
from nextbasket.limits import MAX_ID_LENGTH, MAX_TEXT_LENGTH
from nextbasket.orders.cells import clean_id, clean_text, on_distinct, stated
from nextbasket.orders.column_names import CONTACT_NAMES
from nextbasket.orders.columns import INSTACART_ROLES, MONEY_ROLES, TAKEN_BACK_ROLES, Columns, all_columns
from nextbasket.orders.dates import date_text
from nextbasket.orders.numbers import is_negative
from nextbasket.orders.options import ReadOptions
from nextbasket.orders.prices import price_columns
from nextbasket.orders.sources import Source
from nextbasket.orders.statuses import Statuses
from nextbasket.orders.table import Table
from nextbasket.orders.writer import is_export
from nextbasket.platforms.charges import CHARGE_TYPE, TIP_OR_CUSTOM_AMOUNT
from nextbasket.platforms.phones import phone_id


def table_rows(number: int, source: Source, statuses: Statuses, options: ReadOptions) -> pl.DataFrame:
    """Dates and quantities stay text here: their spelling is decided from all the files together."""
    table, columns = _with_variants(source), source.columns

    def read(role: str, convert: Callable[[pl.Expr], pl.Expr] = stated) -> pl.Expr:
        if role not in columns:
            return pl.lit(pl.select(convert(pl.lit(None, pl.String))).to_series()).first()
        return pl.lit(on_distinct(table.cells.get_column(columns[role]), convert))

    date = read("timestamp", lambda cell: stated(cell).str.replace(r"^(0000-00-00.*|0)$", "").replace("", None))
    contacts = {
        role: pl.lit(on_distinct(table.cells.get_column(name), lambda cell: stated(cell).str.to_lowercase()))
        for role, names in CONTACT_NAMES.items()
        for name in all_columns(table.cells.columns, names)[:1]
        if name != columns.get("user")
    }
    rows = table.cells.select(
        row=pl.int_range(table.cells.height, dtype=pl.UInt32),
        table=pl.lit(number, pl.UInt32),
        **id_columns(table, columns),
        set_aside=_set_aside(source),
        date=date_text(date, read("time")) if "time" in columns else date,
        zone=read("zone"),
        count=read("quantity") if "quantity" in columns else pl.lit("1"),
        separator=pl.lit(table.separator, pl.Categorical),
        name=read("name", name_text),
        category=read("category", category_text),
        **{role: read(role) for role in TAKEN_BACK_ROLES if role in columns},
        **statuses.marks(),
        credited=pl.any_horizontal(read(role, lambda cell: is_negative(stated(cell))) for role in MONEY_ROLES),
        **price_columns(table, columns, options),
        location=_locations(table, columns),
        **contacts,
        exported=pl.lit(is_export(table.cells)),
        is_line=pl.lit("item" in columns),
        names_user=pl.lit("user" in columns),
        **{role: read(role).cast(pl.Float64, strict=False) for role in INSTACART_ROLES if "gap" in columns},
    )
    browsing = pl.when("browsed").then(pl.lit("view, cart or other event"))
    rows = rows.with_columns(_people(rows["user_id"], source), pl.coalesce("set_aside", browsing))
    return rows.drop("browsed").filter(table.filled_rows())


def _with_variants(source: Source) -> Table:
    """A product that goes by its name needs its variant in that name, or all its sizes would be one item."""
    table, columns = source.table, source.columns
    if "variant" not in columns:
        return table
    name, variant = (stated(pl.lit(table.cells[columns[role]])) for role in ("name", "variant"))
    named_already = name.str.ends_with(" " + variant) | (variant == "Default Title")
    return table.with_cells(**{columns["name"]: pl.when(~named_already).then(name + " - " + variant).otherwise(name)})


def _set_aside(source: Source) -> pl.Expr:
    """Why a row is no line of its order, or null."""
    table, columns = source.table, source.columns

    def matches(role: str, pattern: str) -> pl.Expr:
        return pl.lit(on_distinct(table.cells[columns[role]], lambda cell: stated(cell).str.contains(pattern)))

    charges = [matches("line_type", CHARGE_TYPE)] if "line_type" in columns else []
    if "spare_item" in columns:
        charges.append(matches("name", TIP_OR_CUSTOM_AMOUNT) & pl.lit(table.ids(columns["item"])[0].is_null()))
    elif "name" in columns and columns["name"] == columns["item"]:
        charges.append(matches("name", TIP_OR_CUSTOM_AMOUNT))
    rules = {**source.layout.set_aside, "tip, fee or custom amount": pl.any_horizontal(False, *charges)}
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in rules.items())


def _people(user_ids: pl.Series, source: Source) -> pl.Series:
    """An email address is one customer in any letter case, and a phone number stands in where there is none."""
    table, columns = source.table, source.columns
    emails = user_ids.filter(user_ids.str.contains("@", literal=True)).unique()
    if changed := {email: plain for email in emails if (plain := normalize_user_id(email)) != email}:
        user_ids = user_ids.replace(changed)
    if "phone" not in columns or "user" not in columns:
        return user_ids
    phones, ruined = table.ids(columns["phone"])
    needed = user_ids.is_null() | (columns["phone"] == columns["user"])
    numbers = {phone: phone_id(phone) for phone in phones.filter(needed & ~ruined).drop_nulls().unique()}
    by_phone = (
        phones.replace_strict(numbers, default=None, return_dtype=pl.String) if numbers else phones.clear(len(phones))
    )
    return by_phone.zip_with(needed, user_ids).alias("user_id")


def _locations(table: Table, columns: Columns) -> pl.Expr:
    if "location" not in columns:
        return pl.lit(None, pl.String)
    location = pl.lit(table.ids(columns["location"])[0])
    return pl.when(location.str.len_chars() <= MAX_ID_LENGTH).then(location)


def id_columns(table: Table, columns: Columns) -> dict[str, pl.Expr]:
    """`user_id`, `basket_id` and `item_id`, null where not given, and whether any of them is `ruined`."""
    ids, ruined = {}, pl.lit(False)
    for role in ("user", "basket", "item"):
        ids[f"{role}_id"] = pl.lit(None, pl.String)
        if role in columns:
            values, lost = table.ids(columns[role])
            ids[f"{role}_id"], ruined = pl.lit(values), ruined | pl.lit(lost)
    if "spare_item" in columns:
        ids["item_id"] = ids["item_id"].fill_null(pl.lit(table.ids(columns["spare_item"])[0]))
    return ids | {"ruined": ruined}


def name_text(cell: pl.Expr) -> pl.Expr:
    return clean_text(cell).str.head(MAX_TEXT_LENGTH)


def category_text(cell: pl.Expr) -> pl.Expr:
    """Requests filter by category, so a spreadsheet's 104.0 must be their 104."""
    return clean_id(cell).str.head(MAX_TEXT_LENGTH)
