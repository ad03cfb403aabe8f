"""Gives a handler its arguments. FastAPI's own injection would cost about as much as the model does."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, get_origin, get_type_hints
from urllib.parse import unquote_to_bytes

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError

from nextbasket.api.problems import RefusalError
from nextbasket.errors import InvalidInputError


class Arguments:
    """A handler may take its path's ids, a `Query()` model, a body model, the `Request`, and dependencies.

    A dependency is a coroutine function of the request alone, as in `dependencies.py`.
    A body is read within the limits beforehand, and `await request.body()` gives it as it was sent.
    """

    def __init__(self, route: APIRoute, any_query: bool) -> None:
        wanted, hints = route.dependant, get_type_hints(route.endpoint, include_extras=True)
        models = {
            name: kind
            for name, kind in get_type_hints(route.endpoint).items()
            if isinstance(kind, type) and issubclass(kind, BaseModel)
        }
        self._ids = {field.name: TypeAdapter(hints[field.name]).validator for field in wanted.path_params}
        self._queries = {field.name: models[field.name] for field in wanted.query_params if field.name in models}
        self._bodies = {field.name: models[field.name] for field in wanted.body_params if field.name in models}
        self._dependencies: dict[Any, Any] = {each.name: each.call for each in wanted.dependencies}
        self._request_name = wanted.request_param_name
        known = {*self._ids, *self._queries, *self._bodies, *self._dependencies, self._request_name, "return"}
        if hints.keys() - known or None in self._dependencies:
            raise TypeError(f"{route.name} takes something that `Arguments` does not give.")
        self._any_query = any_query
        self.takes_json = bool(self._bodies)
        self.takes_body = self.takes_json or bool(self._request_name and route.methods != {"GET"})

    def from_url(self, ids: Mapping[str, str], query: bytes) -> dict[str, Any]:
        values = {name: _valid(check.validate_python, ids[name], name) for name, check in self._ids.items()}
        for name, model in self._queries.items():
            values[name] = _parsed_query(model, query)
        if query and not self._queries and not self._any_query:
            _query_values(query, {})
        return values

    async def complete(self, values: dict[str, Any], request: Request, body: bytes | bytearray) -> None:
        for name, model in self._bodies.items():
            values[name] = _valid(model.model_validate, _parsed_json(body))
        for name, dependency in self._dependencies.items():
            values[name] = await dependency(request)
        if self._request_name:
            values[self._request_name] = request


def _valid(validate: Callable[[Any], Any], value: object, *place: str) -> Any:
    try:
        return validate(value)
    except ValidationError as error:
        raise RequestValidationError([each | {"loc": place + each["loc"]} for each in error.errors()]) from None


def _parsed_json(body: bytes | bytearray) -> object:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        raise InvalidInputError("body", f"Send valid JSON: {error.msg} (character {error.pos}).") from None
    except (ValueError, RecursionError):
        raise RefusalError(400, "body", "Send valid JSON in UTF-8, without deep nesting or endless numbers.") from None


@lru_cache(maxsize=64)
def _parsed_query(model: type[BaseModel], query: bytes) -> Any:
    """A shop sends the same few query strings for all its customers. Handlers share the result, and never change it."""
    return _valid(model.model_validate, _query_values(query, _repeatable(model)))


@lru_cache
def _repeatable(model: type[BaseModel]) -> dict[str, bool]:
    return {name: get_origin(field.annotation) is list for name, field in model.model_fields.items()}


def _query_values(query: bytes, repeatable: Mapping[str, bool]) -> dict[str, Any]:
    """Refuses a misspelt name, a second value, and bytes that are not text."""
    values: dict[str, Any] = {}
    for pair in filter(None, query.replace(b"+", b" ").split(b"&")):
        raw_name, _, raw_value = pair.partition(b"=")
        name = unquote_to_bytes(raw_name).decode(errors="replace")
        if name not in repeatable:
            raise InvalidInputError(name, f"Unknown parameter. This call takes {', '.join(repeatable) or 'none'}.")
        try:
            value = unquote_to_bytes(raw_value).decode()
        except UnicodeDecodeError:
            raise InvalidInputError(name, "Percent-encode the value as UTF-8.") from None
        if repeatable[name]:
            values.setdefault(name, []).append(value)
        elif name in values:
            raise InvalidInputError(name, "Give this parameter once.")
        else:
            values[name] = value
    return values
