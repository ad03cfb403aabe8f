"""The client's calls to the catalogue."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from nextbasket.api.outputs.items import Item, Items
from nextbasket.client.connection import Connection, path_of


class ItemChange(TypedDict):
    item_id: str
    name: NotRequired[str]
    category: NotRequired[str]
    available: NotRequired[bool]
    recommendable: NotRequired[bool]


class ItemCalls(Connection):
    def update_items(self, items: Iterable[ItemChange]) -> None:
        self._send("PUT", "/v1/items", {"items": list(items)})

    def item(self, item_id: str) -> Item:
        return self._fetch(Item, "GET", path_of("items", item_id))

    def search_items(self, words: str = "", limit: int = 20) -> list[Item]:
        return self._fetch(Items, "GET", "/v1/items", q=words, limit=limit).items
