"""A worker's copy of the catalogue. Items stay packed, as Redis holds them; what scoring reads is indexed by row."""

from collections.abc import Iterable, Sequence, Set

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.shop.item import ItemFacts
from nextbasket.shop.item_table import ItemTable, grown
from nextbasket.shop.labels import Labels
from nextbasket.shop.relations import Relations
from nextbasket.shop.stored_item import StoredItem, pack_item, unpack_item

BLOCK_ROWS = 4_096
_UNPACKED_ITEMS = 30_000
_UNSOLD_IN_A_BUNDLE = 50_000


class Catalogue:
    def __init__(self, items: ItemTable) -> None:
        self._items = items
        self._packed: list[bytes | None] = []  # by row
        self._defaults: dict[str, ItemFacts] = {}
        self._unpacked: dict[int, ItemFacts] = {}  # of the rows that were answered with lately
        self._listed: Mask = np.zeros(0, bool)
        self._hidden: Mask = np.zeros(0, bool)
        self.categories, self.unavailable_at = Labels(items), Labels(items)
        self.relations = Relations(items)
        self.version = 0  # moves with every change
        self.changed_blocks: set[int] = set()  # of `BLOCK_ROWS` rows, since the search last read them

    def load(self, packed: Sequence[bytes]) -> list[str]:
        """Takes distinct items as the store holds them, and returns their ids."""
        stored = list(map(unpack_item, packed))
        item_ids = [item.item_id for item in stored]
        rows = self._register(item_ids)
        for row, data in zip(rows.tolist(), packed, strict=True):
            self._packed[row] = data
        self._index(rows, stored)
        return item_ids

    def update(self, changes: Iterable[ItemFacts]) -> None:
        """For a shop that has no store behind it."""
        changed: dict[str, StoredItem] = {}
        for change in changes:
            item_id = change.item_id
            before = changed.get(item_id) or self._stored(self._register([item_id])[0]) or StoredItem(item_id)
            changed[item_id] = before.changed(change)
        self.load(list(map(pack_item, changed.values())))

    def keep_only(self, item_ids: Set[str]) -> None:
        """Drops the stored facts of every other item."""
        known = self._items.item_ids
        rows = [row for row, data in enumerate(self._packed) if data and known[row] not in item_ids]
        for row in rows:
            self._packed[row] = None
        self._index(np.array(rows, np.intp), [None] * len(rows))

    def set_defaults(self, facts: Sequence[ItemFacts]) -> None:
        """Takes the names, categories and `recommendable` of the bundle that serves, in place of the last one's."""
        older, self._defaults = self._defaults, {item.item_id: item for item in facts}
        changed = [item_id for item_id, item in self._defaults.items() if older.pop(item_id, None) != item] + [*older]
        for start in range(0, len(changed), BLOCK_ROWS):
            rows = self._register(changed[start : start + BLOCK_ROWS])
            self._index(rows, list(map(self._stored, rows.tolist())))

    def get(self, item_id: str) -> ItemFacts | None:
        row = self._items.row(item_id)
        return self.of_rows([row])[0] if row is not None and self.listed[row] else None

    def for_training(self, sold: Set[str]) -> list[ItemFacts]:
        """The listed items. A bundle is in every worker's memory, so where very many never sold, it leaves those
        that the store names to the store."""
        rows = self.listed.nonzero()[0].tolist()
        unsold = {row for row in rows if self._items.item_ids[row] not in sold}
        if len(unsold) > _UNSOLD_IN_A_BUNDLE:
            rows = [row for row in rows if not (row in unsold and (stored := self._stored(row)) and stored.name)]
        return self.of_rows(rows)

    def of_rows(self, rows: Iterable[int]) -> list[ItemFacts]:
        """An item that is not listed has its id alone."""
        unpacked = self._unpacked
        facts = [unpacked.get(row) or unpacked.setdefault(row, self._facts(row, self._stored(row))) for row in rows]
        if len(unpacked) > _UNPACKED_ITEMS:
            unpacked.clear()
        return facts

    @property
    def listed(self) -> Mask:
        """By row: in the stored catalogue or the bundle's, and not only in baskets."""
        self._listed = grown(self._listed, len(self._items))
        return self._listed

    @property
    def hidden(self) -> Mask:
        """By row: unavailable, not to be recommended, or replaced."""
        self._hidden = grown(self._hidden, len(self._items))
        return self._hidden

    def _register(self, item_ids: Sequence[str]) -> Indices:
        rows: Indices = self._items.register(item_ids)
        self._packed += [None] * (len(self._items) - len(self._packed))
        return rows

    def _stored(self, row: int) -> StoredItem | None:
        data = self._packed[row] if row < len(self._packed) else None
        return unpack_item(data) if data else None

    def _facts(self, row: int, stored: StoredItem | None) -> ItemFacts:
        item_id = self._items.item_ids[row]
        return (stored or StoredItem(item_id)).facts(self._defaults.get(item_id))

    def _index(self, rows: Indices, stored: Sequence[StoredItem | None]) -> None:
        defaults, item_ids = self._defaults, self._items.item_ids
        # Most items of a large catalogue have nothing beneath their stored facts, which then serve as they are.
        facts: list[ItemFacts] = [
            item if item and not item.category_in_orders and item.item_id not in defaults else self._facts(row, item)
            for row, item in zip(rows.tolist(), stored, strict=True)
        ]
        self.listed[rows] = [
            not item.removed if item else item_ids[row] in defaults
            for row, item in zip(rows.tolist(), stored, strict=True)
        ]
        self.hidden[rows] = [
            item.available is False or item.recommendable is False or bool(item.replaced_by) for item in facts
        ]
        self.categories.set(rows, [item.all_categories for item in facts])
        self.unavailable_at.set(rows, [item.unavailable_at or () for item in facts])
        self.relations.set(rows, facts)
        self.version += 1
        self.changed_blocks.update(np.unique(rows // BLOCK_ROWS).tolist())
        self._unpacked.clear()
