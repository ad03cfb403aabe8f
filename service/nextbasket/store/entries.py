"""Baskets and cancellations as bytes."""

import struct

import msgspec

from nextbasket.customers.baskets import Basket, Cancellation, Entry, SortKey

TIME = struct.Struct(">q")  # big-endian, so that bytes sort as times do


class _StoredEntry(msgspec.Struct, array_like=True, gc=False):
    timestamp_us: int  # 0 in a cancellation that came before its basket
    items: dict[str, float]  # empty in a cancellation
    prices: list[float | None] | None = None  # in the order of `items`
    location: str | None = None
    updated_us: int | None = None

    def encode(self) -> bytes:
        """Unused fields at the end take no bytes."""
        fields = list(msgspec.structs.astuple(self))
        while fields[-1] is None:
            fields.pop()
        return msgspec.msgpack.encode(fields)


_ENTRY = msgspec.msgpack.Decoder(_StoredEntry)


def encode_entry(entry: Entry) -> bytes:
    if isinstance(entry, Cancellation):
        return _StoredEntry(entry.timestamp_us or 0, {}, updated_us=entry.updated_us).encode()
    items = {item_id: _compact(quantity) for item_id, quantity in entry.items.items()}
    prices = None
    if entry.prices:
        prices = [_compact(entry.prices[item_id]) if item_id in entry.prices else None for item_id in items]
    return _StoredEntry(entry.timestamp_us, items, prices, entry.location, entry.updated_us).encode()


def decode_entry(basket_id: str, data: bytes) -> Entry:
    stored = _ENTRY.decode(data)
    if not stored.items:
        return Cancellation(basket_id, stored.timestamp_us or None, stored.updated_us)
    priced = zip(stored.items, stored.prices, strict=True) if stored.prices else ()
    prices = {item_id: price for item_id, price in priced if price is not None}
    return Basket(basket_id, stored.timestamp_us, stored.items, prices, stored.location, stored.updated_us)


def _compact(number: float) -> float:
    """A small whole number takes one byte, and a float nine."""
    return number if number % 1 else int(number)


def timeline_member(order: SortKey) -> bytes:
    timestamp_us, basket_id = order
    return TIME.pack(timestamp_us) + basket_id.encode()
