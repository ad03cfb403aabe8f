"""The body of a refusal or a failure."""

from msgspec import Struct


class FieldError(Struct):
    """`field` is a parameter, a header or a place in the body, such as `items[2].quantity`."""

    field: str
    detail: str


class Problem(Struct):
    """RFC 9457. `request_id` finds the request in the log."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError]
    request_id: str
