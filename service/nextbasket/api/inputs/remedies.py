"""Turns pydantic's errors into a field and a remedy each."""

from collections.abc import Mapping, Sequence
from typing import Any

from nextbasket.api.outputs.problems import FieldError

_MOST_ERRORS = 20
LONGEST_FIELD = 100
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
    "value_error": "{error}",
}


def field_errors(errors: Sequence[Any]) -> list[FieldError]:
    """Words pydantic's errors. The input is never echoed."""
    return [_field_error(error) for error in errors[:_MOST_ERRORS]]


def _field_error(error: Mapping[str, Any]) -> FieldError:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    remedy = _REMEDIES[error["type"]].format_map(error.get("ctx", {})) if error["type"] in _REMEDIES else error["msg"]
    return FieldError(place.removeprefix(".")[:LONGEST_FIELD] or "body", f"{remedy}.")
