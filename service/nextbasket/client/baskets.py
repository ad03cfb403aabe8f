"""The client's calls that store, change and list baskets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NotRequired, TypedDict

from nextbasket.api.outputs.baskets import BatchResult, BatchResults, History, Receipt, StoredBasket
from nextbasket.client.connection import Connection, path_of

BasketItems = Sequence[str] | Mapping[str, float]  # ids, or ids with quantities


class Order(TypedDict):
    user_id: str
    items: BasketItems
    basket_id: NotRequired[str | None]
    timestamp: NotRequired[datetime | None]


class BasketCalls(Connection):
    def add_basket(
        self, user_id: str, items: BasketItems, *, basket_id: str | None = None, timestamp: datetime | None = None
    ) -> Receipt:
        return self._fetch(Receipt, "POST", path_of("users", user_id, "baskets"), _basket(items, basket_id, timestamp))

    def add_baskets(self, orders: Iterable[Order]) -> list[BatchResult]:
        """A refused basket raises nothing: look at each result."""
        baskets = [
            {**order, **_basket(order["items"], order.get("basket_id"), order.get("timestamp"))} for order in orders
        ]
        return self._fetch(BatchResults, "POST", "/v1/baskets", {"baskets": baskets}).results

    def amend_basket(
        self, user_id: str, basket_id: str, items: BasketItems, *, timestamp: datetime | None = None
    ) -> StoredBasket:
        path = path_of("users", user_id, "baskets", basket_id)
        return self._fetch(StoredBasket, "PUT", path, _basket(items, basket_id, timestamp))

    def cancel_basket(self, user_id: str, basket_id: str) -> None:
        self._send("DELETE", path_of("users", user_id, "baskets", basket_id))

    def history(self, user_id: str, page_size: int = 100) -> Iterator[StoredBasket]:
        """Every basket, oldest first, fetched a page at a time."""
        path = path_of("users", user_id, "baskets")
        page = self._fetch(History, "GET", path, limit=page_size)
        yield from page.baskets
        while page.next:
            page = self._fetch(History, "GET", path, limit=page_size, cursor=page.next)
            yield from page.baskets


def _basket(items: BasketItems, basket_id: str | None, timestamp: datetime | None) -> dict[str, object]:
    lines: object = items
    if isinstance(items, Mapping):
        lines = [{"item_id": item_id, "quantity": quantity} for item_id, quantity in items.items()]
    return {"basket_id": basket_id, "timestamp": timestamp, "items": lines}
