"""The facts of an item. Files, the API, the store and a model's bundle all hold this one type."""

from typing import Any

import msgspec

from nextbasket import limits
from nextbasket.errors import InvalidInputError

NO_PRICE = -1.0


class ItemFacts(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """In a change, None keeps a fact as it is, and the fact's value in `EMPTY` clears it."""

    item_id: str
    name: str | None = None
    category: str | None = None
    available: bool | None = None
    recommendable: bool | None = None
    categories: tuple[str, ...] | None = None  # where there are several; `category` is the first
    price: float | None = None
    attributes: dict[str, Any] | None = None  # for drawing a card: `url`, `image` and the like
    group: str | None = None  # shared by the sizes and flavours of one product
    replaced_by: str | None = None
    boost: float | None = None
    unavailable_at: tuple[str, ...] | None = None  # locations

    @property
    def all_categories(self) -> tuple[str, ...]:
        return self.categories or ((self.category,) if self.category else ())

    def given(self) -> dict[str, Any]:
        """The facts that are not None. `category` and `categories` are one fact: either replaces both."""
        given = {name: value for name in EMPTY if (value := getattr(self, name)) is not None}
        if self.category is not None or self.categories is not None:
            names = tuple(dict.fromkeys(filter(None, (self.category, *(self.categories or ())))))
            given |= {"category": names[0] if names else "", "categories": names if len(names) > 1 else None}
        return given

    def over(self, older: "ItemFacts | None") -> "ItemFacts":
        """These facts, with the older ones where these give none."""
        return msgspec.structs.replace(older or self, **self.given())


EMPTY: dict[str, Any] = {
    "name": "",
    "category": "",
    "available": True,
    "recommendable": True,
    "categories": (),
    "price": NO_PRICE,
    "attributes": {},
    "group": "",
    "replaced_by": "",
    "boost": 1.0,
    "unavailable_at": (),
}


def check_attributes(item: ItemFacts, field: str) -> None:
    """Raises InvalidInputError for attributes that are too large, or that an answer could not repeat exactly."""
    level, depth = [item.attributes], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        if (depth := depth + 1) > limits.MAX_ATTRIBUTE_DEPTH:
            raise InvalidInputError(field, f"Nest at most {limits.MAX_ATTRIBUTE_DEPTH} deep.")
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
    try:
        text = msgspec.json.encode(item.attributes)
        exact = msgspec.json.decode(text) == msgspec.msgpack.decode(msgspec.msgpack.encode(item.attributes))
    except (OverflowError, UnicodeError):
        exact = False
    if not exact:
        raise InvalidInputError(field, "Give valid Unicode text, finite numbers, and integers of at most 64 bits.")
    if len(text) > limits.MAX_ATTRIBUTE_BYTES:
        raise InvalidInputError(
            field, f"Give at most {limits.MAX_ATTRIBUTE_BYTES:,} bytes of JSON; {item.item_id!r} has {len(text):,}."
        )
