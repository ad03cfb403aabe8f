"""The client's calls that store, change and list baskets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NotRequired, TypedDict, Unpack

from nextbasket.api.outputs.baskets import BatchResult, BatchResults, History, Receipt, StoredBasket
from nextbasket.client.connection import Connection, path_of


class Line(TypedDict):
    item_id: str
    quantity: NotRequired[float]
    price: NotRequired[float | None]  # of one unit


BasketItems = Sequence[str | Line] | Mapping[str, float]  # ids or lines, or ids with quantities


class BasketDetails(TypedDict, total=False):
    timestamp: datetime | None
    location: str | None


class Order(BasketDetails):
    user_id: str
    items: BasketItems
    basket_id: NotRequired[str | None]


class BasketCalls(Connection):
    def add_basket(
        self, user_id: str, items: BasketItems, *, basket_id: str | None = None, **details: Unpack[BasketDetails]
    ) -> Receipt:
        body = {"basket_id": basket_id, "items": _lines(items), **details}
        return self._fetch(Receipt, "POST", path_of("users", user_id, "baskets"), body)

    def add_baskets(self, orders: Iterable[Order]) -> list[BatchResult]:
        """A refused basket raises nothing: look at each result."""
        baskets = [{**order, "items": _lines(order["items"])} for order in orders]
        return self._fetch(BatchResults, "POST", "/v1/baskets", {"baskets": baskets}).results

    def amend_basket(
        self, user_id: str, basket_id: str, items: BasketItems, **details: Unpack[BasketDetails]
    ) -> StoredBasket:
        path = path_of("users", user_id, "baskets", basket_id)
        return self._fetch(StoredBasket, "PUT", path, {"items": _lines(items), **details})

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


def _lines(items: BasketItems) -> Sequence[str | Line]:
    if isinstance(items, Mapping):
        return [Line(item_id=item_id, quantity=quantity) for item_id, quantity in items.items()]
    return items
