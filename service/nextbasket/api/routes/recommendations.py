"""What a customer, or an anonymous visitor, will buy next."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine
from nextbasket.api.inputs.paths import UserId
from nextbasket.api.inputs.recommendations import RecommendationBody, RecommendationParameters
from nextbasket.api.openapi import described, reply
from nextbasket.engine import Engine
from nextbasket.scoring.query import Answer

router = APIRouter(tags=["recommendations"])
_ANSWER = described(Permission.READ, Answer, (200, "The items, best first."))


@router.get("/v1/users/{user_id}/recommendations", **_ANSWER)
async def get_recommendations(
    user_id: UserId, parameters: Annotated[RecommendationParameters, Query()], engine: TheEngine
) -> Response:
    """The customer's likely next basket. One with no baskets gets best sellers, labelled `popular`."""
    return await answer(user_id, parameters, engine)


@router.post("/v1/users/{user_id}/recommendations", **_ANSWER)
async def query_recommendations(user_id: UserId, parameters: RecommendationBody, engine: TheEngine) -> Response:
    """The same as the GET, with room for long lists and an allow-list."""
    return await answer(user_id, parameters, engine)


@router.get("/v1/recommendations", **_ANSWER)
async def get_anonymous_recommendations(
    parameters: Annotated[RecommendationParameters, Query()], engine: TheEngine
) -> Response:
    """For a visitor who is not signed in: best sellers, and the companions of the cart."""
    return await answer(None, parameters, engine)


@router.post("/v1/recommendations", **_ANSWER)
async def query_anonymous_recommendations(parameters: RecommendationBody, engine: TheEngine) -> Response:
    """The same as the GET, with room for long lists and an allow-list. It stores nothing."""
    return await answer(None, parameters, engine)


async def answer(user_id: str | None, parameters: RecommendationParameters, engine: Engine) -> Response:
    return reply(await engine.recommend(user_id, parameters.query(), at_given=parameters.at is not None))
