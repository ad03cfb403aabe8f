"""What the platforms' webhook bodies share: their decoding, and our limits on their values."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from nextbasket import limits
from nextbasket.customers.baskets import to_microseconds
from nextbasket.platforms.events import IgnoredError, Line

Body = TypeVar("Body")
Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]  # a record's id
Amount = Annotated[float, Meta(ge=-limits.MAX_QUANTITY, le=limits.MAX_QUANTITY)]  # of money or units


class Deleted(Struct):
    """The topic is not signed, so a body that holds a whole record must not pass for its deletion."""

    id: Number
    line_items: None = None
    variants: None = None
    sku: None = None
    billing: None = None


def decode(body: bytes, kind: type[Body]) -> Body:
    """Amounts come as text or as numbers."""
    try:
        return msgspec.json.decode(body, type=kind, strict=False)
    except msgspec.DecodeError as error:
        raise IgnoredError("unreadable", str(error)) from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise IgnoredError("unreadable", "it is not JSON in UTF-8 of a usual depth") from error


def microseconds(moment: datetime) -> int:
    """A time far ahead would make every later change look outdated."""
    latest = datetime.now(UTC) + timedelta(seconds=limits.MAX_SECONDS_AHEAD)
    if not 0 <= (moment_us := to_microseconds(moment)) <= to_microseconds(latest):
        raise IgnoredError("unreadable")
    return moment_us


def usable_id(text: str | None) -> str | None:
    """None for an id that an import would skip too."""
    return text if text and len(text) <= limits.MAX_ID_LENGTH else None


def usable_text(text: str | None) -> str | None:
    return (text or "").strip()[: limits.MAX_TEXT_LENGTH] or None


def usable_lines(lines: Iterable[Line]) -> tuple[Line, ...]:
    """A line of a negative quantity or price is a return or a coupon."""
    usable = tuple(line for line in lines if line.ordered > 0 and (line.price or 0) >= 0)
    if len({line.item_id for line in usable}) > limits.MAX_BASKET_ITEMS:
        raise IgnoredError("unreadable")
    return usable


def card(**attributes: str | None) -> dict[str, str]:
    """Leaves out what is empty, or too long for a card."""
    return {name: text for name, text in attributes.items() if text and len(text.encode()) <= limits.MAX_TEXT_LENGTH}
