"""A customer as a whole: export, forget, merge and mute."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Query, Request, Response

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine
from nextbasket.api.inputs.paths import ItemId, UserId
from nextbasket.api.inputs.users import Merge, UserSample
from nextbasket.api.openapi import described, reply
from nextbasket.api.outputs.users import Merged, SampledUser, SampledUsers, UserExport
from nextbasket.api.problems import RefusalError
from nextbasket.api.routes.baskets import named

router = APIRouter(tags=["users"])


@router.get("/v1/users/{user_id}", **described(Permission.FULL, UserExport))
async def export_user(user_id: UserId, engine: TheEngine) -> Response:
    """All that is kept about the customer. The lists are empty for an unknown one."""
    user = await engine.export_user(user_id)
    baskets = [named(basket, engine) for basket in user.baskets]
    return reply(UserExport(user_id, baskets, user.cancelled, user.muted, user.experiments))


@router.delete("/v1/users/{user_id}", **described(Permission.FULL))
async def forget_user(user_id: UserId, engine: TheEngine) -> None:
    """Removes the customer and their share of the store-wide counts. Old orders in files cannot bring them back."""
    await engine.forget(user_id)


@router.post("/v1/users/{user_id}/merge", **described(Permission.FULL, Merged))
async def merge_users(user_id: UserId, merge: Merge, request: Request, engine: TheEngine) -> Response:
    """Moves all that a guest has into this account. After a failure, repeat it."""
    if merge.from_user_id != user_id:
        return reply(Merged(user_id, await engine.merge(merge.from_user_id, user_id)))
    if str((await request.json())["from_user_id"]) == unquote(request.path_params["user_id"]):
        raise RefusalError(422, "from_user_id", "Give the guest's id, which differs from the account's in the path.")
    return reply(Merged(user_id, 0))  # two spellings of an email, or an alias that this merge has moved already


@router.put("/v1/users/{user_id}/muted/{item_id}", **described(Permission.FULL))
async def mute_item(user_id: UserId, item_id: ItemId, engine: TheEngine) -> None:
    """Never suggests this item to this customer. It stays in their history."""
    await engine.mute(user_id, item_id)


@router.delete("/v1/users/{user_id}/muted/{item_id}", **described(Permission.FULL))
async def unmute_item(user_id: UserId, item_id: ItemId, engine: TheEngine) -> None:
    """Lets the item be suggested again."""
    await engine.unmute(user_id, item_id)


@router.get("/v1/sample-users", **described(Permission.FULL, SampledUsers))
async def sample_users(sample: Annotated[UserSample, Query()], engine: TheEngine) -> Response:
    """Some customers with many baskets, to try the service on."""
    users = await engine.sample_users(sample.limit)
    return reply(SampledUsers([SampledUser(user.user_id, user.baskets) for user in users]))
