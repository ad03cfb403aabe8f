"""What a user can say about a file when the file does not say it itself."""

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


DEFAULT_OPTIONS = ReadOptions()
