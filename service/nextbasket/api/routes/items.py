"""The catalogue."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine
from nextbasket.api.inputs.items import ItemBatch, ItemSearch
from nextbasket.api.inputs.paths import ItemId
from nextbasket.api.openapi import described, reply
from nextbasket.api.outputs.items import Item, Items, ItemsUpdated
from nextbasket.api.problems import RefusalError
from nextbasket.shop.catalogue import ItemFacts

router = APIRouter(tags=["items"])


@router.put("/v1/items", **described(Permission.FULL, ItemsUpdated))
async def update_items(batch: ItemBatch, engine: TheEngine) -> Response:
    """Sets names, categories and availability. An item is suggested only while available and recommendable."""
    await engine.update_items([ItemFacts(**item) for item in batch.items])
    return reply(ItemsUpdated(len(batch.items)))


@router.get("/v1/items", **described(Permission.READ, Items))
async def search_items(search: Annotated[ItemSearch, Query()], engine: TheEngine) -> Response:
    """Items of the catalogue or of any basket that match, best sellers first."""
    return reply(Items([_item(facts) for facts in await engine.search_items(search.q, search.limit)]))


@router.get(
    "/v1/items/{item_id}",
    **described(Permission.READ, Item, (200, "The item."), (404, "The catalogue does not hold it.")),
)
async def get_item(item_id: ItemId, engine: TheEngine) -> Response:
    """What the shop has said of the item, over what the model's catalogue says."""
    (facts,) = engine.items([item_id])
    if facts is None:
        raise RefusalError(404, "item_id", "The catalogue does not hold this item. Add it with PUT /v1/items.")
    return reply(_item(facts))


def _item(facts: ItemFacts) -> Item:
    available, recommendable = facts.available is not False, facts.recommendable is not False
    return Item(facts.item_id, facts.name, facts.category, available, recommendable)
