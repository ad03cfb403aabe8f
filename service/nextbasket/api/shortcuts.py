"""The two busy routes, without FastAPI's dependency injection, which would cost more than the model.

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
from nextbasket.api.inputs import NewBasket, Question, SegmentId
from nextbasket.api.routes import baskets, recommendations

_user_id = TypeAdapter(SegmentId).validator.validate_python


def shortcuts(state: State) -> dict[str | None, Shortcut]:
    def recommend(endpoint: Endpoint, ids: tuple[str, ...], query: bytes, _: bytearray) -> Awaitable[Response] | None:
        try:
            user_id, question = _user_id(ids[0]), _question(endpoint, query)
        except ValueError:
            return None
        return recommendations.answer(user_id, question, state["engine"])

    def add(_: Endpoint, ids: tuple[str, ...], query: bytes, body: bytearray) -> Awaitable[Response] | None:
        try:
            user_id, basket = _user_id(ids[0]), NewBasket.model_validate(json.loads(body))
        except (ValueError, RecursionError):
            return None
        return None if query else baskets.add_basket(user_id, basket, state["engine"])

    return {recommendations.get_recommendations.__name__: recommend, baskets.add_basket.__name__: add}


@lru_cache(maxsize=32)
def _question(endpoint: Endpoint, query: bytes) -> Question:
    """A shop sends the same few query strings for all its customers."""
    return Question.model_validate(endpoint.read_query(query))
