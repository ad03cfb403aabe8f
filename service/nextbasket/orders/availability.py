"""Whether a catalogue's item is on sale. Its stock, its status and its publishing must all allow it."""

from collections.abc import Sequence

import polars as pl

from nextbasket.orders.cells import NO, YES, quoted, stated
from nextbasket.orders.column_words import concepts, named_like
from nextbasket.orders.columns import find_column
from nextbasket.orders.numbers import is_positive
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.table import Table
from nextbasket.platforms.words import squashed

_ON_SALE = """available instock lowstock limitedavailability onbackorder backorder preorder active enabled published
    publish live visible listed unlisted onsale online aktiv actif activo ativo attivo disponible enstock auflager
    lieferbar verfugbar"""
_OFF_SALE = """unavailable notavailable outofstock notstocked soldout discontinued inactive disabled draft archived
    deleted trash private pending unpublished hidden offline expired inaktiv inactif inactivo inativo agotado epuise
    esaurito ausverkauft uitverkocht entwurf brouillon borrador"""
_ANSWERS = dict.fromkeys((*YES, *_ON_SALE.split()), True) | dict.fromkeys((*NO, *_OFF_SALE.split()), False)
# Beside "stock", these words make a column something other than what is on the shelf.
_NOT_ON_THE_SHELF = {"id", "low", "min", "max", "minimum", "maximum", "safety", "alert", "tracker", "track", "manage"}
_NOT_ON_THE_SHELF |= {"policy", "continue", "date", "price", "value", "cost", "location", "unit", "keeping", "use"}


def availability_columns(table: Table, free: Sequence[str], options: ReadOptions) -> list[str]:
    """Of the columns `free`, those that must all say yes."""
    stock = named_like("available", free) + named_like("stock", free)
    stock += [name for name in named_like("quantity", free) if _holds_counts(table.cells[name])]
    # A yes or no goes before a count, since a shop may sell on backorder.
    stock.sort(
        key=lambda name: squashed(name) not in ("available", "availability", "isavailable", "instock", "stockstatus")
    )
    if options.available_column:
        if not (given := find_column(table.cells.columns, options.available_column)):
            raise FileError(
                f"There is no column {options.available_column!r} for --available-column; {table.describe_columns()}."
            )
        stock = [given]
    for name in [] if stock else free:
        name_words = set(concepts(name))
        about_stock = name_words & {"stock", "available"} and name_words.isdisjoint(_NOT_ON_THE_SHELF)
        if about_stock and not named_like("withdrawn", [name]):
            raise FileError(
                f"{table.source}: the column {name!r} looks like stock; use --available-column {name!r}, or "
                f"--ignore-column {name!r} if it does not say whether an item is on sale."
            )
    # Beside a count of what is available, `Unavailable` counts the units that are reserved or damaged.
    withdrawn = [
        name for name in named_like("withdrawn", free) if not (stock and squashed(name).startswith("unavailable"))
    ]
    return list(dict.fromkeys([*stock[:1], *named_like("published", free), *withdrawn]))


def read_availability(table: Table, names: Sequence[str], options: ReadOptions) -> pl.Expr:
    """Null where no column says."""
    answers = [read_answers(table, name, options, negated=bool(named_like("withdrawn", [name]))) for name in names]
    return pl.min_horizontal(pl.lit(None, pl.Boolean), *map(pl.lit, answers))


def read_answers(table: Table, name: str, options: ReadOptions, negated: bool = False) -> pl.Series:
    """Yes or no, in words or as a count of stock. `negated` is for a column such as `discontinued`."""
    given = {squashed(value): True for value in options.available_value}
    given |= {squashed(value): False for value in options.unavailable_value}
    cells = pl.select(stated(pl.lit(table.cells[name]))).to_series()
    values = cells.drop_nulls().unique(maintain_order=True).to_frame("text")
    text = pl.col("text")
    number = is_positive(text)
    if {"stock", "available", "quantity"}.isdisjoint(concepts(name)) and name != options.available_column:
        number = pl.when(text.str.contains(r"^\W*[01]([.,]0+)?\W*$")).then(number)  # a code of 2 may mean disabled
    is_date = text.str.contains(r"^[12]\d{3}-\d\d-\d\d")  # as in `published_at`
    values = values.with_columns(positive=pl.when(is_date).then(True).otherwise(number))

    def answer(text: str, positive: bool | None) -> bool | None:
        key = squashed(text)
        if key in given:
            return given[key]
        if negated and (positive is not None or key in YES or key in NO):
            return not (positive or (positive is None and key in YES))
        return _ANSWERS.get(key) if positive is None else positive

    answers = {text: answer(text, positive) for text, positive in values.rows()}
    if unknown := [text for text, yes in answers.items() if yes is None]:
        row = table.row_numbers((cells == unknown[0]).arg_true().head(1)).item()
        raise FileError(
            f"{table.source}, row {row}: {quoted(unknown)} is no yes or no, in the column {name!r}. Name each value "
            f"with --available-value {unknown[0][:60]!r} or --unavailable-value, or use --ignore-column {name!r}."
        )
    return (
        cells.replace_strict(answers, default=None, return_dtype=pl.Boolean)
        if answers
        else cells.is_null().clear(len(cells))
    )


def _holds_counts(cells: pl.Series) -> bool:
    """A plain `quantity` may be a pack's size instead, such as 500 g."""
    text = stated(pl.lit(cells))
    return bool(pl.select(text.str.contains(r"^-?\d+([.,]0+)?$").all() & text.is_not_null().any()).item())
