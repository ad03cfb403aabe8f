"""The busy routes, without FastAPI's dependency injection, which would cost about as much as the model.

They use the routes' own types and handlers. Whatever those types refuse is left to FastAPI, to say why.
"""

import json
from collections.abc import Awaitable
from functools import lru_cache

from fastapi import Response
from pydantic import TypeAdapter
from starlette.datastructures import State

from nextbasket.api.endpoints import Endpoint
from nextbasket.api.gateway import Shortcut
from nextbasket.api.inputs.baskets import BasketBody
from nextbasket.api.inputs.paths import SegmentId
from nextbasket.api.inputs.recommendations import RecommendationBody, RecommendationParameters
from nextbasket.api.routes import baskets, recommendations

_user_id = TypeAdapter(SegmentId).validator.validate_python
_RECOMMENDING = (
    recommendations.get_recommendations,
    recommendations.query_recommendations,
    recommendations.get_anonymous_recommendations,
    recommendations.query_anonymous_recommendations,
)


def shortcuts(state: State) -> dict[str | None, Shortcut]:
    """By operation id."""

    def recommend(route: Endpoint, ids: tuple[str, ...], query: bytes, body: bytearray) -> Awaitable[Response] | None:
        try:
            user_id = _user_id(ids[0]) if ids else None
            question = (
                RecommendationBody.model_validate(json.loads(body)) if route.takes_body else _question(route, query)
            )
        except (ValueError, RecursionError):
            return None
        return recommendations.answer(user_id, question, state["engine"])

    def add(_: Endpoint, ids: tuple[str, ...], __: bytes, body: bytearray) -> Awaitable[Response] | None:
        try:
            user_id, basket = _user_id(ids[0]), BasketBody.model_validate(json.loads(body))
        except (ValueError, RecursionError):
            return None
        return baskets.add_basket(user_id, basket, state["engine"])

    return {baskets.add_basket.__name__: add, **{handler.__name__: recommend for handler in _RECOMMENDING}}


@lru_cache(maxsize=32)
def _question(route: Endpoint, query: bytes) -> RecommendationParameters:
    """A shop sends the same few query strings for all its customers."""
    return RecommendationParameters.model_validate(route.read_query(query))
