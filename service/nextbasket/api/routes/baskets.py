"""Storing, changing and listing baskets."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import ValidationError

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine
from nextbasket.api.inputs.baskets import BasketBatch, BasketBody, HistoryPage, UserBasketBody
from nextbasket.api.inputs.paths import BasketId, UserId
from nextbasket.api.inputs.remedies import field_errors
from nextbasket.api.openapi import described, reply
from nextbasket.api.outputs.baskets import BatchResult, BatchResults, History, Purchase, Receipt, StoredBasket
from nextbasket.api.outputs.problems import FieldError
from nextbasket.api.problems import RefusalError
from nextbasket.customers.baskets import Basket, to_datetime
from nextbasket.engine import Added, Engine, NewBasket
from nextbasket.shop.item import ItemFacts

router = APIRouter(tags=["baskets"])

_STATUS = {"stored": 201, "retry": 200, "conflict": 409, "cancelled": 409}
_REMEDY = {
    "conflict": "This id holds other content. Amend that basket with PUT, or give this one an id of its own.",
    "cancelled": "This basket was cancelled. Restore it with PUT, or give this one an id of its own.",
}
_NO_FACTS = ItemFacts("")


@router.post(
    "/v1/users/{user_id}/baskets",
    **described(
        Permission.FULL,
        Receipt,
        (201, "Stored."),
        (200, "A retry: the basket was there already."),
        (409, "The id holds other content, or was cancelled."),
    ),
)
async def add_basket(user_id: UserId, basket: BasketBody, engine: TheEngine) -> Response:
    """Stores a purchase, on disk before the answer. Without `timestamp`, it was made now."""
    added = await engine.add(user_id, basket.new_basket())
    if added.outcome == "conflict" or added.outcome == "cancelled":
        raise RefusalError(409, "basket_id", _REMEDY[added.outcome])
    receipt = Receipt(added.outcome, user_id, added.basket_id, to_datetime(added.timestamp_us))
    return reply(receipt, _STATUS[added.outcome])


@router.get("/v1/users/{user_id}/baskets", **described(Permission.FULL, History, (200, "One page.")))
async def list_baskets(user_id: UserId, page: Annotated[HistoryPage, Query()], engine: TheEngine) -> Response:
    """The customer's history, oldest first. It is empty for an unknown customer."""
    found = await engine.history(user_id, page.limit, page.cursor)
    return reply(History([named(basket, engine) for basket in found.baskets], found.next))


@router.put(
    "/v1/users/{user_id}/baskets/{basket_id}",
    **described(Permission.FULL, StoredBasket, (200, "Amended."), (201, "Created, or restored.")),
)
async def amend_basket(user_id: UserId, basket_id: BasketId, basket: BasketBody, engine: TheEngine) -> Response:
    """Replaces the basket's lines. Without `timestamp` or `location`, it keeps its own."""
    if basket.basket_id not in (None, basket_id):
        raise RefusalError(422, "basket_id", "Give the same id as in the path, or leave it out.")
    amended = await engine.amend(user_id, basket_id, basket.new_basket())
    return reply(named(amended.basket, engine), 201 if amended.created else 200)


@router.delete("/v1/users/{user_id}/baskets/{basket_id}", **described(Permission.FULL))
async def cancel_basket(user_id: UserId, basket_id: BasketId, engine: TheEngine) -> None:
    """Removes the basket, and marks its id so that a late retry or an old export cannot bring it back."""
    await engine.cancel(user_id, basket_id)


@router.post("/v1/baskets", **described(Permission.FULL, BatchResults, (200, "Look at each result.")))
async def add_baskets(batch: BasketBatch, engine: TheEngine) -> Response:
    """Stores many customers' baskets. One that is refused does not hold back the rest."""
    results: dict[int, BatchResult] = {}
    valid: dict[int, tuple[str, NewBasket]] = {}
    for position, unchecked in enumerate(batch.baskets):
        await asyncio.sleep(0)  # checking a whole batch can take a second
        try:
            basket = UserBasketBody.model_validate(unchecked)
            valid[position] = basket.user_id, basket.new_basket()
        except ValidationError as error:
            results[position] = BatchResult(422, "invalid", errors=field_errors(error.errors()))
    for position, added in zip(valid, await engine.add_many(list(valid.values())), strict=True):
        results[position] = _result(valid[position][0], added)
    return reply(BatchResults([results[position] for position in sorted(results)]))


def named(basket: Basket, engine: Engine) -> StoredBasket:
    known = (facts or _NO_FACTS for facts in engine.items(list(basket.items)))
    purchases = [
        Purchase(item_id, quantity, facts.name, facts.category, basket.prices.get(item_id))
        for (item_id, quantity), facts in zip(basket.items.items(), known, strict=True)
    ]
    return StoredBasket(basket.basket_id, to_datetime(basket.timestamp_us), purchases, basket.location)


def _result(user_id: str, added: Added) -> BatchResult:
    errors = [FieldError("basket_id", _REMEDY[added.outcome])] if added.outcome in _REMEDY else None
    stored_at = to_datetime(added.timestamp_us)
    return BatchResult(_STATUS[added.outcome], added.outcome, user_id, added.basket_id, stored_at, errors)
