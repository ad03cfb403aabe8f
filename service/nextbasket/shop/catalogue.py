"""What is known of each item. What the shop said lies over a bundle's defaults, and those over order files' hints."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from nextbasket.customers.statistics import Array
from nextbasket.shop.item_table import ItemTable, grown


class ItemFacts(msgspec.Struct, frozen=True, gc=False):
    """`None` means "not said": the field keeps its value."""

    item_id: str
    name: str | None = None
    category: str | None = None
    available: bool | None = None
    recommendable: bool | None = None
    categories: tuple[str, ...] | None = None  # all of them; `category` is the first
    price: float | None = None
    attributes: dict[str, Any] | None = None  # for drawing a card: `url`, `image` and the like
    group: str | None = None  # shared by the sizes and flavours of one product
    replaced_by: str | None = None
    boost: float | None = None
    unavailable_at: tuple[str, ...] | None = None  # locations

    def over(self, older: "ItemFacts | None") -> "ItemFacts":
        if older is None:
            return self
        return ItemFacts(
            self.item_id,
            older.name if self.name is None else self.name,
            older.category if self.category is None else self.category,
            older.available if self.available is None else self.available,
            older.recommendable if self.recommendable is None else self.recommendable,
        )


class Catalogue:
    def __init__(self, items: ItemTable) -> None:
        self._items = items
        self._hints: dict[str, ItemFacts] = {}
        self._defaults: dict[str, ItemFacts] = {}
        self._said: dict[str, ItemFacts] = {}
        self._facts: dict[str, ItemFacts] = {}
        self._by_row: dict[int, ItemFacts] = {}
        self._hidden: Array = np.zeros(0, bool)
        self._members: dict[str, set[int]] = {}
        self._member_rows: dict[str, Array] = {}

    def hint(self, facts: Iterable[ItemFacts]) -> None:
        changed = {item.item_id: item for item in facts if self._hints.get(item.item_id) != item}
        self._hints |= changed
        self._refresh(list(changed))

    def set_defaults(self, facts: Sequence[ItemFacts]) -> None:
        older, self._defaults = self._defaults, {item.item_id: item for item in facts}
        self._refresh([key for key in older | self._defaults if older.get(key) != self._defaults.get(key)])

    def update(self, facts: Iterable[ItemFacts]) -> None:
        changed = {}
        for item in facts:
            changed[item.item_id] = self._said[item.item_id] = item.over(self._said.get(item.item_id))
        self._refresh(list(changed))

    def __contains__(self, item_id: str) -> bool:
        return item_id in self._facts

    def get(self, item_id: str) -> ItemFacts | None:
        return self._facts.get(item_id)

    def of_rows(self, rows: Iterable[int]) -> list[ItemFacts]:
        return [self._by_row.get(row) or ItemFacts(self._items.item_ids[row]) for row in rows]

    @property
    def hidden(self) -> Array:
        """By row: unavailable, or not to be recommended."""
        self._hidden = grown(self._hidden, len(self._items))
        return self._hidden

    def rows_in(self, category: str) -> Array:
        if category not in self._members:
            return np.zeros(0, np.intp)
        if category not in self._member_rows:
            self._member_rows[category] = np.fromiter(self._members[category], np.intp)
        return self._member_rows[category]

    def _refresh(self, item_ids: list[str]) -> None:
        rows = self._items.register(item_ids).tolist()
        hidden = self.hidden
        self._member_rows.clear()
        for item_id, row in zip(item_ids, rows, strict=True):
            if (old := self._facts.get(item_id)) and old.category:
                self._members[old.category].discard(row)
            known = None
            for layer in (self._hints, self._defaults, self._said):
                if facts := layer.get(item_id):
                    known = facts.over(known)
            new = self._facts[item_id] = self._by_row[row] = known or ItemFacts(item_id)
            hidden[row] = new.available is False or new.recommendable is False
            if new.category:
                self._members.setdefault(new.category, set()).add(row)
