"""The ids in a path. Routes match the path as it was sent, so that %2F divides nothing; ids are decoded here."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Path
from pydantic import (
    AfterValidator,
    BeforeValidator,
)

from nextbasket.api.inputs.fields import (
    OpaqueId,
)
from nextbasket.customers.ids import normalize_user_id


def _unquoted(segment: str) -> str:
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        raise ValueError("Percent-encode the id as UTF-8") from None


SegmentId = Annotated[OpaqueId, BeforeValidator(_unquoted)]
UserId = Annotated[
    SegmentId,
    AfterValidator(normalize_user_id),
    Path(description="The shop's id of the customer, percent-encoded.", examples=["anna"]),
]
BasketId = Annotated[SegmentId, Path(description="The shop's id of the order, percent-encoded.", examples=["1001"])]
ItemId = Annotated[SegmentId, Path(description="The shop's id of the item, percent-encoded.", examples=["milk"])]
