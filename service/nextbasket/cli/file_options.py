"""The options of every command that reads order files, declared once."""

from collections.abc import Sequence, Set
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nextbasket.cli.option_groups import option

if TYPE_CHECKING:
    from nextbasket.orders import Orders
    from nextbasket.shop.catalogue import ItemFacts


def _option(name: str, text: str, metavar: str | None = None) -> Any:
    return option(name, text, metavar=metavar, rich_help_panel="Reading files")


def _column(name: str, content: str) -> Any:
    return _option(f"{name}-column", f"The column that holds {content}.", "NAME")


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
    decimal: Annotated[Literal["point", "comma"] | None, _option("decimal", "The decimal mark in quantities.")] = None
    encoding: Annotated[str, _option("encoding", "The encoding of text files: cp1252, utf-16.", "NAME")] = "utf-8"
    sheet: Annotated[str | None, _option("sheet", "The sheet of a workbook that holds the orders.", "NAME")] = None
    skipped: Annotated[Path | None, _option("skipped", "Write skipped rows here, with their reasons.", "FILE")] = None

    def read(self, paths: Sequence[Path]) -> "Orders":
        """Read order files, say on standard error what they held, and write the skipped rows if asked to."""
        from nextbasket.orders import FileError, ReadOptions, read_orders

        if self.skipped and self.skipped.resolve() in [path.resolve() for path in paths]:
            raise FileError(f"--skipped would overwrite the order file {self.skipped}; give it another name.")
        options = ReadOptions(**{name: value for name, value in asdict(self).items() if name != "skipped"})
        orders = read_orders(paths, options)
        typer.echo(orders.describe(), err=True)
        if self.skipped:
            orders.write_skipped(self.skipped)
        return orders

    def catalogue(self, path: Path, sold: Set[str], used: Sequence[str] = (), alone: bool = False) -> "list[ItemFacts]":
        """Read a catalogue, say what it held, and refuse one that has none of the ids `sold`.

        `used` names the columns that held those ids. A catalogue imported `alone` may be all new products, if
        --item-column leaves no doubt about its ids.
        """
        from nextbasket.orders import FileError, ReadOptions
        from nextbasket.orders.catalogue import match_catalogue
        from nextbasket.orders.columns import find_column

        read = match_catalogue(path, ReadOptions(item_column=self.item_column, encoding=self.encoding), sold, used)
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
