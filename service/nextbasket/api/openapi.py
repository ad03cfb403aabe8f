"""The OpenAPI document. FastAPI describes the requests; the responses, which are msgspec structs, are added here."""

from typing import Any

import msgspec
from fastapi.responses import Response

from nextbasket.api.access import Permission
from nextbasket.api.examples import EXAMPLES
from nextbasket.api.outputs.problems import Problem
from nextbasket.api.problems import PROBLEM_JSON

ACCESS = "x-access"  # where a route keeps its `Permission`
_REFERENCE = "#/components/schemas/{name}"
_KEYS = {
    "full_key": {"type": "http", "scheme": "bearer", "description": "A key given to `serve --api-key`."},
    "read_key": {"type": "http", "scheme": "bearer", "description": "A key given to `serve --read-key`."},
}
_SECURITY: dict[Permission, list[dict[str, list[str]]]] = {
    Permission.PUBLIC: [],
    Permission.SIGNED: [],
    Permission.READ: [{"read_key": []}, {"full_key": []}],
    Permission.FULL: [{"full_key": []}],
}
_encode = msgspec.json.Encoder().encode


def reply(body: object, status: int = 200) -> Response:
    return Response(_encode(body), status, media_type="application/json")


def described(permission: Permission, body: type | None = None, *statuses: tuple[int, str]) -> dict[str, Any]:
    """A route decorator's arguments, from the key it needs, the type of its answer and each status's meaning."""
    responses: dict[int | str, Any] = {}
    for status, meaning in statuses or [(200 if body else 204, "Done.")]:
        responses[status] = _response(meaning, Problem if status >= 400 else body)
    responses["4XX"] = _response("Refused, and nothing stored. The problem names the field and the remedy.", Problem)
    responses[503] = _response("Redis is away or the worker is busy.", Problem) | {
        "headers": {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
    }
    return {
        "status_code": next(iter(responses)),
        "response_class": Response,
        "responses": responses,
        "openapi_extra": {ACCESS: permission.value, "security": _SECURITY[permission]},
    }


def complete(document: dict[str, Any]) -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components(list(EXAMPLES), ref_template=_REFERENCE)
    for body, example in EXAMPLES.items():
        schemas[body.__name__]["examples"] = [msgspec.to_builtins(example)]
    document["components"]["schemas"] |= schemas
    document["components"]["securitySchemes"] = _KEYS
    return document


def _response(meaning: str, body: type | None) -> dict[str, Any]:
    if body is None:
        return {"description": meaning}
    if body is str:
        return {"description": meaning, "content": {"text/plain": {"schema": {"type": "string"}}}}
    schema = {"$ref": _REFERENCE.format(name=body.__name__)}
    media_type = PROBLEM_JSON if body is Problem else "application/json"
    return {"description": meaning, "content": {media_type: {"schema": schema}}}
