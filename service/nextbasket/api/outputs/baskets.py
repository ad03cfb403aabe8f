"""What comes back when baskets are stored or listed."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from nextbasket.api.outputs.problems import FieldError


class Receipt(Struct):
    """The id and the time of the basket as stored. `retry` means that it was there already."""

    outcome: Literal["stored", "retry"]
    user_id: str
    basket_id: str
    timestamp: datetime


class BatchResult(Struct, omit_defaults=True):
    """`status` is what posting this basket alone would have given."""

    status: int
    outcome: Literal["stored", "retry", "conflict", "cancelled", "invalid"]
    user_id: str | None = None
    basket_id: str | None = None
    timestamp: datetime | None = None
    errors: list[FieldError] | None = None


class BatchResults(Struct):
    """One result for each basket, in the order sent."""

    results: list[BatchResult]


class Purchase(Struct, omit_defaults=True, gc=False):
    item_id: str
    quantity: float
    name: str | None = None
    category: str | None = None
    price: float | None = None


class StoredBasket(Struct, omit_defaults=True):
    basket_id: str
    timestamp: datetime
    items: list[Purchase]
    location: str | None = None


class History(Struct):
    """Oldest first. `next` is the cursor of the next page, or null on the last."""

    baskets: list[StoredBasket]
    next: str | None
