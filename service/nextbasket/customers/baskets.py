"""A basket, and the units of time. Every time inside the service is UTC, in microseconds since 1970."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

import msgspec

SECOND_US = 1_000_000
DAY_SECONDS = 86_400
DAY_US = DAY_SECONDS * SECOND_US
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Basket(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Its lines lie in one mapping for each field, so that a shop pays only for the fields that it sends."""

    basket_id: str
    timestamp_us: int
    items: Mapping[str, float]  # item_id: quantity
    prices: Mapping[str, float] = {}  # item_id: what one unit cost, for the lines that say so
    location: str | None = None  # the store, market or channel

    @property
    def order(self) -> tuple[int, str]:
        """A user's history is sorted by this."""
        return self.timestamp_us, self.basket_id


def to_microseconds(moment: datetime) -> int:
    """A time without an offset is UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def to_datetime(timestamp_us: int) -> datetime:
    return _EPOCH + timestamp_us * _MICROSECOND
