"""Baskets, cancellations and the units of time. Every time inside the service is UTC, in microseconds since 1970."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from hashlib import blake2b

import msgspec

SECOND_US = 1_000_000
DAY_SECONDS = 86_400
DAY_US = DAY_SECONDS * SECOND_US
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_PRICE_DIGITS = 6

SortKey = tuple[int, str]  # a basket's place in a history: its time, then its id


class Basket(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Its lines lie in one mapping for each field, so that a shop pays only for the fields that it sends."""

    basket_id: str
    timestamp_us: int
    items: Mapping[str, float]  # item_id: quantity
    prices: Mapping[str, float] = {}  # item_id: what one unit cost, for the lines that say so
    location: str | None = None  # the store, market or channel
    updated_us: int | None = None  # when the shop's platform last changed the order, where it says so

    @property
    def order(self) -> SortKey:
        return self.timestamp_us, self.basket_id


class Cancellation(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Takes the place of a cancelled basket, so that a late retry or an old file cannot bring it back."""

    basket_id: str
    timestamp_us: int | None = None  # the basket's; None if the cancellation came first
    updated_us: int | None = None


Entry = Basket | Cancellation  # what a user's history holds under one basket id


def content_digest(stamp: int | str, items: Mapping[str, float]) -> str:
    """Stored ids are made of this, so it must never change. Prices and the location are no part of it."""
    content = msgspec.msgpack.encode((stamp, sorted((item_id, float(amount)) for item_id, amount in items.items())))
    return blake2b(content, digest_size=10).hexdigest()


def completed(stored: Basket, repeat: Basket) -> Basket | None:
    """`stored`, with the prices and the location that only `repeat` has. None where the two contradict each other."""
    if stored.timestamp_us != repeat.timestamp_us or stored.items != repeat.items:
        return None
    if stored.location and repeat.location and stored.location != repeat.location:
        return None
    for item_id, price in repeat.prices.items():
        if not math.isclose(price, stored.prices.get(item_id, price), abs_tol=10**-_PRICE_DIGITS):
            return None
    prices = {**repeat.prices, **stored.prices}
    return msgspec.structs.replace(stored, prices=prices, location=stored.location or repeat.location)


def mean_price(lines: Iterable[tuple[float, float]]) -> float:
    """The price of one unit, over several (quantity, price) lines of one item."""
    quantities, costs = zip(*((quantity, quantity * price) for quantity, price in lines), strict=True)
    return round(math.fsum(costs) / math.fsum(quantities), _PRICE_DIGITS)


def to_microseconds(moment: datetime) -> int:
    """A time without an offset is UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def to_datetime(timestamp_us: int) -> datetime:
    return _EPOCH + timestamp_us * _MICROSECOND
