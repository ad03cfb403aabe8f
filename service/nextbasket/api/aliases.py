"""Replaces a platform's ids with ours before a handler sees them, so that they work in every call."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from fastapi import Response
from pydantic import BaseModel

from nextbasket.engine import Engine
from nextbasket.platforms.aliases import PREFIX

MARK = b"gid"  # a request without these bytes holds no alias, even a percent-encoded one
_ID_FIELDS = frozenset(("user_id", "from_user_id", "basket_id", "item_id", "replaced_by", "cart", "exclude", "allow"))
_LISTS = frozenset(("baskets", "items", "arms"))  # of objects that have such fields, or of item ids
_DEPTH = 5  # a batch, its baskets, a basket, its items, a line


async def resolve_aliases(engine: Engine, values: dict[str, Any], json_body: bytes | bytearray) -> bytes | bytearray:
    """Changes `values`, the path's ids and the query's model, and returns the body. An unknown alias stays as it is."""
    body = None
    with suppress(ValueError, RecursionError):  # validation says what is wrong with it
        body = json.loads(json_body)
    queries = {name: value for name, value in values.items() if isinstance(value, BaseModel)}
    parts = [values, body, *map(dict, queries.values())]
    aliases: dict[str, str] = {}
    for part in parts:
        _replaced(part, lambda alias: aliases.setdefault(alias, alias))
    aliases |= await engine.webhooks.aliases.resolve(aliases)
    ids, body, *fields = (_replaced(part, aliases.__getitem__) for part in parts)
    values |= ids | {
        name: query.model_copy(update=new) for (name, query), new in zip(queries.items(), fields, strict=True)
    }
    return json_body if body is None else json.dumps(body).encode()


def under_alias(response: Response, alias: object) -> Response:
    """A read key must not turn customers' numbers into their emails."""
    answer = msgspec.json.decode(response.body)
    if "user_id" not in answer:
        return response
    return Response(
        msgspec.json.encode(answer | {"user_id": alias}), response.status_code, media_type="application/json"
    )


def _replaced(value: Any, replace: Callable[[str], str], depth: int = _DEPTH) -> Any:
    if isinstance(value, str):
        return replace(value) if value.startswith(PREFIX) and value.isascii() else value
    if depth and isinstance(value, list):
        return [_replaced(each, replace, depth - 1) for each in value]
    if depth and isinstance(value, dict):
        names = value.keys() & (_ID_FIELDS | _LISTS)
        return value | {name: _replaced(value[name], replace, depth - 1) for name in names}
    return value
