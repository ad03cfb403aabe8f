"""What a user can say about a file when the file does not say it itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nextbasket.errors import NextbasketError


class FileError(NextbasketError):
    """A file cannot be read or written."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`None` means "find out from the file"."""

    user_column: str | None = None
    basket_column: str | None = None
    timestamp_column: str | None = None
    item_column: str | None = None
    quantity_column: str | None = None
    status_column: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: str | None = None  # of times that name none; UTC if not given
    decimal: Literal["point", "comma"] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    ignore_column: Sequence[str] = ()
    purchase_status: Sequence[str] = ()
    cancelled_status: Sequence[str] = ()
    skip_status: Sequence[str] = ()
    item_separator: str | None = None  # between the items of one cell; "none" if a cell is one item
    column_per_product: bool = False
    first_day: str | None = None  # the date of day 1, where a file counts days
    edited_orders: Literal["last", "merge"] | None = None
    available_column: str | None = None  # this and the next two are of catalogues
    available_value: Sequence[str] = ()
    unavailable_value: Sequence[str] = ()


DEFAULT_OPTIONS = ReadOptions()
