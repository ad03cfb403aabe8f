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

router = APIRouter(tags=["items"])


@router.put("/v1/items", **described(Permission.FULL, ItemsUpdated))
async def update_items(batch: ItemBatch, engine: TheEngine) -> Response:
    """Sets or clears items' facts. An item is suggested only while available and recommendable."""
    await engine.update_items(batch.changes())
    return reply(ItemsUpdated(len(batch.items)))


@router.get("/v1/items", **described(Permission.READ, Items))
async def search_items(search: Annotated[ItemSearch, Query()], engine: TheEngine) -> Response:
    """Items of the catalogue or of any basket that match, best sellers first."""
    return reply(Items([Item.of(facts) for facts in await engine.search_items(search.q, search.limit)]))


@router.get(
    "/v1/items/{item_id}",
    **described(Permission.READ, Item, (200, "The item."), (404, "The catalogue does not hold it.")),
)
async def get_item(item_id: ItemId, engine: TheEngine) -> Response:
    """The item's facts. Those set through the API or an import override the model's."""
    (facts,) = engine.items([item_id])
    if facts is None:
        raise RefusalError(404, "item_id", "The catalogue does not hold this item. Add it with PUT /v1/items.")
    return reply(Item.of(facts))


@router.delete("/v1/items/{item_id}", **described(Permission.FULL))
async def remove_item(item_id: ItemId, engine: TheEngine) -> Response:
    """Removes the item's facts, not its history. To stop suggesting an item, set `available` to false instead."""
    await engine.remove_item(item_id)
    return Response(status_code=204)
