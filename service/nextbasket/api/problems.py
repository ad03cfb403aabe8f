"""The one place where a failure becomes a response: an RFC 9457 document that names the field and the remedy."""

from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from nextbasket.api.inputs.remedies import LONGEST_FIELD, field_errors
from nextbasket.api.outputs.problems import FieldError, Problem
from nextbasket.errors import InvalidInputError, NextbasketError, NoTimingModelError

PROBLEM_JSON = "application/problem+json"
RETRY_SOON = {"retry-after": "1"}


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


def _causes(error: Exception) -> tuple[int, list[FieldError], Mapping[str, str] | None]:
    match error:
        case RefusalError():
            return error.status, [FieldError(error.field or "", str(error))], error.headers
        case RequestValidationError():
            return 422, field_errors(error.errors()), None
        case InvalidInputError():
            return 422, [FieldError(error.field[:LONGEST_FIELD] or "query", error.problem)], None
        case HTTPException():
            remedy = "No such call; /openapi.json lists them. In an id, write a slash as %2F."
            return 404, [FieldError("path", remedy)], None
        case NoTimingModelError():  # asking again will not help
            return 409, [FieldError("", str(error))], None
        case NextbasketError():  # no store or no model: the operator's to mend, and the caller's to wait for
            return 503, [FieldError("", str(error))], RETRY_SOON
    return 500, [FieldError("", "The service failed. Its log has the cause, under this request_id.")], None
