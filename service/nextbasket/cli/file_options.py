"""The options of every command that reads order files, declared once."""

from collections.abc import Sequence, Set
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nextbasket.cli.option_groups import option

if TYPE_CHECKING:
    from nextbasket.orders import Orders, ReadOptions
    from nextbasket.shop.item import ItemFacts


def _option(name: str, text: str, metavar: str | None = None) -> Any:
    return option(name, text, metavar=metavar, rich_help_panel="Reading files")


def _column(name: str, content: str) -> Any:
    return _option(f"{name}-column", f"The column that holds {content}.", "NAME")


def _several(name: str, text: str, metavar: str = "VALUE") -> Any:
    return _option(name, f"{text} Repeatable.", metavar)


@dataclass(frozen=True)
class FileOptions:
    user_column: Annotated[str | None, _column("user", "the customer")] = None
    basket_column: Annotated[str | None, _column("basket", "the order")] = None
    timestamp_column: Annotated[str | None, _column("timestamp", "the date")] = None
    item_column: Annotated[str | None, _column("item", "the product")] = None
    quantity_column: Annotated[str | None, _column("quantity", "the quantity")] = None
    status_column: Annotated[str | None, _column("status", "the order's status")] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, _option("date-order", "The order of day, month and year in 01/02/24.")
    ] = None
    timezone: Annotated[str | None, _option("timezone", "The zone of local times, if not UTC.", "ZONE")] = None
    decimal: Annotated[Literal["point", "comma"] | None, _option("decimal", "The decimal mark in numbers.")] = None
    encoding: Annotated[str, _option("encoding", "The encoding of text files: cp1252, utf-16.", "NAME")] = "utf-8"
    sheet: Annotated[str | None, _option("sheet", "The sheet of a workbook that holds the orders.", "NAME")] = None
    ignore_column: Annotated[
        list[str] | None, _several("ignore-column", "Read as if this column were not there.", "NAME")
    ] = None
    purchase_status: Annotated[
        list[str] | None, _several("purchase-status", "A status or event that is a purchase.")
    ] = None
    cancelled_status: Annotated[list[str] | None, _several("cancelled-status", "A status that cancels an order.")] = (
        None
    )
    skip_status: Annotated[list[str] | None, _several("skip-status", "A status or event that is neither.")] = None
    item_separator: Annotated[
        str | None, _option("item-separator", "What parts the items of one cell: a text, newline or none.", "TEXT")
    ] = None
    column_per_product: Annotated[bool, _option("column-per-product", "Each further column is a product.")] = False
    first_day: Annotated[str | None, _option("first-day", "The date of day 1, where days are counted.", "DATE")] = None
    edited_orders: Annotated[
        Literal["last", "merge"] | None,
        _option("edited-orders", "Where files differ on an order, take the last file's lines, or those of all."),
    ] = None
    available_column: Annotated[str | None, _column("available", "a catalogue's stock, or yes or no")] = None
    available_value: Annotated[list[str] | None, _several("available-value", "A catalogue's word for on sale.")] = None
    unavailable_value: Annotated[list[str] | None, _several("unavailable-value", "Its word for not on sale.")] = None
    skipped: Annotated[Path | None, _option("skipped", "Write skipped rows here, with their reasons.", "FILE")] = None

    def _read_options(self) -> "ReadOptions":
        from nextbasket.orders import ReadOptions

        given = {name: value for name, value in asdict(self).items() if value is not None and name != "skipped"}
        return ReadOptions(**given)

    def read(self, paths: Sequence[Path]) -> "Orders":
        """Read order files, say on standard error what they held, and write the skipped rows if asked to."""
        from nextbasket.orders import FileError, read_orders

        if self.skipped and self.skipped.resolve() in [path.resolve() for path in paths]:
            raise FileError(f"--skipped would overwrite the order file {self.skipped}; give it another name.")
        orders = read_orders(paths, self._read_options())
        typer.echo(orders.describe(), err=True)
        if self.skipped:
            orders.write_skipped(self.skipped)
        return orders

    def catalogue(self, path: Path, sold: Set[str], used: Sequence[str] = (), alone: bool = False) -> "list[ItemFacts]":
        """Read a catalogue, say what it held, and refuse one that has none of the ids `sold`.

        `used` names the columns that held those ids. A catalogue imported `alone` may be all new products, if
        --item-column leaves no doubt about its ids.
        """
        from nextbasket.orders import FileError
        from nextbasket.orders.catalogue import match_catalogue
        from nextbasket.orders.columns import find_column

        read = match_catalogue(path, replace(self._read_options(), sheet=None), sold, used)
        typer.echo(read.describe(), err=True)
        key = read.columns["item"]
        meant = alone and self.item_column and find_column([key], self.item_column)
        if read.items and read.matches == 0 and not meant:
            raise FileError(
                f"No id of {path} is in the orders: its column {key!r} has ids like {read.items[0].item_id!r}, and the "
                f"orders have ids like {min(sold)!r}. Export it with the orders' ids or, if all its products are new, "
                "import it alone with --item-column."
            )
        return read.items
