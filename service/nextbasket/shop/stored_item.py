"""An item as Redis and backups keep it, and how a change is merged into it."""

import msgspec
from msgspec import field
from msgspec.structs import asdict, replace

from nextbasket.shop.item import EMPTY, NO_PRICE, ItemFacts

_NO_DEFAULTS = ItemFacts("")


class StoredItem(ItemFacts, frozen=True):
    """A cleared fact keeps its empty value, so that it still overrides a bundle's. Short names are format 1's."""

    item_id: str = field(name="i")
    name: str | None = field(default=None, name="n")
    category: str | None = field(default=None, name="c")
    available: bool | None = field(default=None, name="a")
    recommendable: bool | None = field(default=None, name="r")
    name_in_orders: str | None = field(default=None, name="hn")
    category_in_orders: str | None = field(default=None, name="hc")
    modified_us: dict[str, int] | None = None  # by fact, the source's time of its last change that had one
    removed: bool = False

    def changed(
        self, change: ItemFacts, modified_us: int | None = None, exported_us: int | None = None
    ) -> "StoredItem":
        """With either time, the change leaves alone every fact that was modified later.

        `modified_us` is the source's own time of this change, and is kept. `exported_us` is a file's, and is not.
        """
        given, times = change.given(), self.modified_us or {}
        known_at_us = exported_us if modified_us is None else modified_us
        if known_at_us is not None:
            given = {name: value for name, value in given.items() if times.get(name, 0) <= known_at_us}
        if modified_us is not None:
            times = times | dict.fromkeys(given, modified_us)
        return replace(self, **given, modified_us=times or None, removed=False)

    def named_in_orders(self, line: ItemFacts) -> "StoredItem":
        return replace(
            self,
            name_in_orders=line.name or self.name_in_orders,
            category_in_orders=line.category or self.category_in_orders,
        )

    def without_facts(self) -> "StoredItem":
        return replace(StoredItem(self.item_id).changed(ItemFacts(self.item_id, **EMPTY)), removed=True)

    def filled_from(self, backup: "StoredItem") -> "StoredItem":
        """What is stored already wins over the backup."""
        if self == StoredItem(self.item_id):
            return backup
        kept = {name: value for name, value in asdict(self).items() if value is not None} | self.given()
        kept["modified_us"] = (backup.modified_us or {}) | (self.modified_us or {}) or None
        return replace(backup, **kept)

    def facts(self, defaults: ItemFacts | None = None) -> ItemFacts:
        """Facts that the shop set override a bundle's `defaults`, and those override the order files' names.

        A cleared fact comes back as None.
        """
        defaults = defaults or _NO_DEFAULTS
        name = (defaults.name or self.name_in_orders) if self.name is None else self.name
        category = (defaults.category or self.category_in_orders) if self.category is None else self.category
        return ItemFacts(
            item_id=self.item_id,
            name=name or None,
            category=category or None,
            available=self.available,
            recommendable=defaults.recommendable if self.recommendable is None else self.recommendable,
            categories=self.categories,
            price=None if self.price == NO_PRICE else self.price,
            attributes=self.attributes or None,
            group=self.group or None,
            replaced_by=self.replaced_by or None,
            boost=None if self.boost == 1 else self.boost,
            unavailable_at=self.unavailable_at or None,
        )


pack_item = msgspec.msgpack.Encoder().encode
unpack_item = msgspec.msgpack.Decoder(StoredItem).decode
