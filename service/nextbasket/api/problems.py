"""The one place where a failure becomes a response: an RFC 9457 document that names the field and the remedy."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from nextbasket.api.outputs import FieldError, Problem
from nextbasket.errors import InvalidInputError, NextbasketError

PROBLEM_JSON = "application/problem+json"
RETRY_SOON = {"retry-after": "1"}
_MOST_ERRORS = 20
_LONGEST_FIELD = 100
# By pydantic's type of error, where its own words give no remedy or speak of Python.
_REMEDIES = {
    "missing": "This is required",
    "extra_forbidden": "Unknown field; check its spelling against /openapi.json",
    "too_short": "Give at least {min_length}",
    "too_long": "Give at most {max_length:,}",
    "string_type": "Give text; an id may also be an integer",
    "string_unicode": "Give valid Unicode, without lone surrogates",
    "dict_type": "Give a JSON object",
    "model_type": "Give a JSON object",
    "model_attributes_type": "Give a JSON object",
    "value_error": "{error}",
}


class RefusalError(Exception):
    """A failure that only HTTP knows of."""

    def __init__(self, status: int, field: str | None, remedy: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(remedy)
        self.status, self.field, self.headers = status, field, headers


def problem_response(error: Exception, request_id: str) -> Response:
    status, causes, headers = _causes(error)
    errors = [cause for cause in causes if cause.field]
    detail = " ".join(f"{cause.field}: {cause.detail}" if cause.field else cause.detail for cause in causes)
    problem = Problem("about:blank", HTTPStatus(status).phrase, status, detail, errors, request_id)
    return Response(msgspec.json.encode(problem), status, headers, PROBLEM_JSON)


def field_errors(errors: Sequence[Any], skip: int = 0) -> list[FieldError]:
    """Words pydantic's errors, without the first `skip` parts of each place. The input is never echoed."""
    return [_field_error(error, skip) for error in errors[:_MOST_ERRORS]]


def _causes(error: Exception) -> tuple[int, list[FieldError], Mapping[str, str] | None]:
    match error:
        case RefusalError():
            return error.status, [FieldError(error.field or "", str(error))], error.headers
        case RequestValidationError():
            return 422, field_errors(error.errors(), skip=1), None
        case InvalidInputError():
            return 422, [FieldError(error.field[:_LONGEST_FIELD] or "query", error.problem)], None
        case HTTPException(status_code=400):
            return 400, [FieldError("body", "Send valid JSON in UTF-8, without deep nesting or endless numbers.")], None
        case HTTPException():
            remedy = "No such call; /openapi.json lists them. In an id, write a slash as %2F."
            return 404, [FieldError("path", remedy)], None
        case NextbasketError():  # no store or no model: the operator's to mend, and the caller's to wait for
            return 503, [FieldError("", str(error))], RETRY_SOON
    return 500, [FieldError("", "The service failed. Its log has the cause, under this request_id.")], None


def _field_error(error: Mapping[str, Any], skip: int) -> FieldError:
    if error["type"] == "json_invalid":
        return FieldError("body", f"Send valid JSON: {error['ctx']['error']} (character {error['loc'][1]}).")
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"][skip:])
    remedy = _REMEDIES[error["type"]].format_map(error.get("ctx", {})) if error["type"] in _REMEDIES else error["msg"]
    return FieldError(place.removeprefix(".")[:_LONGEST_FIELD] or "body", f"{remedy}.")
