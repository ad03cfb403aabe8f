"""A small client of the HTTP API. It imports neither numpy nor the service."""

import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import httpx
import msgspec

from nextbasket.api import outputs
from nextbasket.scoring.query import Answer, Mode, Strategy

_Body = TypeVar("_Body")
_RETRIED = (502, 503, 504)
_LONGEST_PAUSE_SECONDS = 10.0

BasketItems = Sequence[str] | Mapping[str, float]  # ids, or ids with quantities


class Question(TypedDict, total=False):
    k: int | Literal["auto"]
    at: datetime
    strategy: Strategy
    mode: Mode
    explain: bool
    exclude: Sequence[str]
    cart: Sequence[str]
    category: Sequence[str]
    allow: Sequence[str]
    due_within_days: float
    fallback: bool


class Order(TypedDict):
    user_id: str
    items: BasketItems
    basket_id: NotRequired[str | None]
    timestamp: NotRequired[datetime | None]


class ItemChange(TypedDict):
    item_id: str
    name: NotRequired[str]
    category: NotRequired[str]
    available: NotRequired[bool]
    recommendable: NotRequired[bool]


class ServiceError(Exception):
    """`status` is None where no answer came; a write may then have landed, and is safe to repeat."""

    def __init__(self, message: str, status: int | None = None, problem: outputs.Problem | None = None) -> None:
        super().__init__(message)
        self.status, self.problem = status, problem


class Client:
    """Retries every call after a timeout, a lost connection, or a 502, 503 or 504. A time without a zone is UTC."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout_seconds: float = 5.0,
        retries: int = 2,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout_seconds, transport=transport)
        self._retries = retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def recommend(self, user_id: str | None, **question: Unpack[Question]) -> Answer:
        """`user_id` is None for an anonymous visitor."""
        path = "/v1/recommendations" if user_id is None else _path("users", user_id, "recommendations")
        return self._fetch(Answer, "POST", path, question)

    def add_basket(
        self, user_id: str, items: BasketItems, *, basket_id: str | None = None, timestamp: datetime | None = None
    ) -> outputs.Receipt:
        return self._fetch(
            outputs.Receipt, "POST", _path("users", user_id, "baskets"), _basket(items, basket_id, timestamp)
        )

    def add_baskets(self, orders: Iterable[Order]) -> list[outputs.BatchResult]:
        """A refused basket raises nothing: look at each result."""
        baskets = [
            {**order, **_basket(order["items"], order.get("basket_id"), order.get("timestamp"))} for order in orders
        ]
        return self._fetch(outputs.BatchResults, "POST", "/v1/baskets", {"baskets": baskets}).results

    def amend_basket(
        self, user_id: str, basket_id: str, items: BasketItems, *, timestamp: datetime | None = None
    ) -> outputs.StoredBasket:
        path = _path("users", user_id, "baskets", basket_id)
        return self._fetch(outputs.StoredBasket, "PUT", path, _basket(items, basket_id, timestamp))

    def cancel_basket(self, user_id: str, basket_id: str) -> None:
        self._send("DELETE", _path("users", user_id, "baskets", basket_id))

    def history(self, user_id: str, page_size: int = 100) -> Iterator[outputs.StoredBasket]:
        """Every basket, oldest first, fetched a page at a time."""
        path = _path("users", user_id, "baskets")
        page = self._fetch(outputs.History, "GET", path, limit=page_size)
        yield from page.baskets
        while page.next:
            page = self._fetch(outputs.History, "GET", path, limit=page_size, cursor=page.next)
            yield from page.baskets

    def export_user(self, user_id: str) -> outputs.UserExport:
        return self._fetch(outputs.UserExport, "GET", _path("users", user_id))

    def forget_user(self, user_id: str) -> None:
        self._send("DELETE", _path("users", user_id))

    def merge_users(self, *, guest_id: str, account_id: str) -> outputs.Merged:
        return self._fetch(outputs.Merged, "POST", _path("users", account_id, "merge"), {"from_user_id": guest_id})

    def mute_item(self, user_id: str, item_id: str) -> None:
        self._send("PUT", _path("users", user_id, "muted", item_id))

    def unmute_item(self, user_id: str, item_id: str) -> None:
        self._send("DELETE", _path("users", user_id, "muted", item_id))

    def update_items(self, items: Iterable[ItemChange]) -> None:
        self._send("PUT", "/v1/items", {"items": list(items)})

    def item(self, item_id: str) -> outputs.Item:
        return self._fetch(outputs.Item, "GET", _path("items", item_id))

    def search_items(self, words: str = "", limit: int = 20) -> list[outputs.Item]:
        return self._fetch(outputs.Items, "GET", "/v1/items", q=words, limit=limit).items

    def model(self) -> outputs.Models:
        return self._fetch(outputs.Models, "GET", "/v1/model")

    def status(self) -> outputs.Status:
        return self._fetch(outputs.Status, "GET", "/v1/status")

    def _fetch(self, kind: type[_Body], method: str, path: str, body: object = None, **query: Any) -> _Body:
        return msgspec.json.decode(self._send(method, path, body, **query).content, type=kind)

    def _send(self, method: str, path: str, body: object = None, **query: Any) -> httpx.Response:
        content = None if body is None else msgspec.json.encode(body)
        attempt = 0
        while True:
            pause = 0.1 * 2**attempt
            try:
                response = self._http.request(method, path, content=content, params=query)
            except httpx.TransportError as error:
                if attempt >= self._retries:
                    raise ServiceError(f"No answer from the service ({type(error).__name__}).") from error
            else:
                if response.is_success:
                    return response
                if response.status_code not in _RETRIED or attempt >= self._retries:
                    raise _refusal(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, float(asked))
            time.sleep(min(pause * random.uniform(1, 1.5), _LONGEST_PAUSE_SECONDS))
            attempt += 1


def _path(*segments: str) -> str:
    if "" in segments:
        raise ValueError("An id cannot be empty.")
    # Dots are encoded too: httpx would resolve an id of `..` as a step up the path.
    return "/v1/" + "/".join(quote(str(segment), safe="").replace(".", "%2E") for segment in segments)


def _basket(items: BasketItems, basket_id: str | None, timestamp: datetime | None) -> dict[str, object]:
    lines: object = items
    if isinstance(items, Mapping):
        lines = [{"item_id": item_id, "quantity": quantity} for item_id, quantity in items.items()]
    return {"basket_id": basket_id, "timestamp": timestamp, "items": lines}


def _refusal(response: httpx.Response) -> ServiceError:
    try:
        problem = msgspec.json.decode(response.content, type=outputs.Problem)
    except msgspec.DecodeError:  # a proxy's own page
        return ServiceError(f"{response.status_code} {response.reason_phrase}", response.status_code)
    return ServiceError(f"{problem.status} {problem.detail}", problem.status, problem)
