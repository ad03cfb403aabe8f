"""What comes back from the catalogue."""

from msgspec import Struct


class Item(Struct):
    item_id: str
    name: str | None
    category: str | None
    available: bool
    recommendable: bool


class Items(Struct):
    items: list[Item]


class ItemsUpdated(Struct):
    updated: int
