"""The client's calls to the catalogue."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from nextbasket.api.outputs.items import Item, Items
from nextbasket.client.connection import Connection, path_of

if TYPE_CHECKING:
    from nextbasket.api.inputs.items import ItemChange


class ItemCalls(Connection):
    def update_items(self, items: Iterable["ItemChange"]) -> None:
        self._send("PUT", "/v1/items", {"items": list(items)})

    def remove_item(self, item_id: str) -> None:
        self._send("DELETE", path_of("items", item_id))

    def item(self, item_id: str) -> Item:
        return self._fetch(Item, "GET", path_of("items", item_id))

    def search_items(self, words: str = "", limit: int = 20) -> list[Item]:
        return self._fetch(Items, "GET", "/v1/items", q=words, limit=limit).items
