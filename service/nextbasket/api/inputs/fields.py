"""The kinds of field that requests share."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from nextbasket import limits
from nextbasket.customers.baskets import to_microseconds
from nextbasket.customers.ids import normalize_user_id

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d:|$)")
_LAST_US = to_microseconds(datetime(2100, 1, 1, tzinfo=UTC))
STRICT = ConfigDict(extra="forbid", strict=True)
_MOST_FIELDS = 32  # more than any object has


def few_fields(value: object) -> object:
    """pydantic would make an error of each unknown field, and a body has room for half a million."""
    if isinstance(value, dict) and len(value) > _MOST_FIELDS:
        raise ValueError("Give only the fields that /openapi.json lists")
    return value


class Body(BaseModel):
    _bounded = model_validator(mode="before")(staticmethod(few_fields))


def example(body: dict[str, Any]) -> ConfigDict:
    return ConfigDict(**STRICT, json_schema_extra={"examples": [body]})


def _integer_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _microseconds(value: object) -> int:
    if not isinstance(value, str) or not _DATE.match(value):
        raise ValueError("Give RFC 3339 text such as 2025-03-01T09:30:00Z, not a count of seconds or milliseconds")
    try:
        moment_us = to_microseconds(datetime.fromisoformat(value.upper()))
    except ValueError:
        raise ValueError("Give a real time such as 2025-03-01T09:30:00Z; in a URL, write + as %2B") from None
    if not 0 <= moment_us < _LAST_US:
        raise ValueError("Give a time from 1970 to 2099")
    return moment_us


class Visit(NamedTuple):
    at_us: int
    hour_known: bool  # False for a date alone, which stands at its midnight in UTC


def _visit(value: object) -> Visit:
    return Visit(_microseconds(value), hour_known=len(str(value)) > len("2025-03-01"))


OpaqueId = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_LENGTH)]
Id = Annotated[OpaqueId, BeforeValidator(_integer_as_text, json_schema_input_type=OpaqueId | int)]
BodyUserId = Annotated[Id, AfterValidator(normalize_user_id)]
Text = Annotated[str, Field(max_length=limits.MAX_TEXT_LENGTH)]
Microseconds = Annotated[
    int, BeforeValidator(_microseconds), WithJsonSchema({"type": "string", "format": "date-time"}, "validation")
]
VisitTime = Annotated[
    Visit,
    PlainValidator(_visit),
    WithJsonSchema({"type": "string", "anyOf": [{"format": "date-time"}, {"format": "date"}]}, "validation"),
]
Count = Annotated[int, Field(ge=1, le=limits.MAX_K)]
PageSize = Annotated[int, Field(ge=1, le=limits.MAX_PAGE, description="The most entries to return.")]
