"""What comes back from the catalogue."""

from typing import Any

from msgspec import Struct, structs

from nextbasket.shop.item import ItemFacts


class Item(ItemFacts, frozen=True, kw_only=True):
    """`name`, `category`, `available` and `recommendable` are always there; the other facts, where they are set."""

    name: str | None
    category: str | None
    available: bool
    recommendable: bool

    @classmethod
    def of(cls, facts: ItemFacts) -> "Item":
        filled_in: dict[str, Any] = {
            "available": facts.available is not False,
            "recommendable": facts.recommendable is not False,
            "categories": facts.all_categories or None,
        }
        return cls(**structs.asdict(facts) | filled_in)


class Items(Struct):
    items: list[Item]


class ItemsUpdated(Struct):
    updated: int
