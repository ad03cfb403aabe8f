"""The bodies of responses, apart from `scoring.query.Answer`. The client decodes into the same types."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from nextbasket.model.manifest import Manifest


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


class StoredBasket(Struct):
    basket_id: str
    timestamp: datetime
    items: list[Purchase]


class History(Struct):
    """Oldest first. `next` is the cursor of the next page, or null on the last."""

    baskets: list[StoredBasket]
    next: str | None


class UserExport(Struct):
    """All that is kept about one user. `cancelled` holds basket ids, and `muted` item ids."""

    user_id: str
    baskets: list[StoredBasket]
    cancelled: list[str]
    muted: list[str]


class Merged(Struct):
    user_id: str
    baskets_moved: int


class SampledUser(Struct):
    user_id: str
    baskets: int


class SampledUsers(Struct):
    users: list[SampledUser]


class Item(Struct):
    item_id: str
    name: str | None
    category: str | None
    available: bool
    recommendable: bool


class Items(Struct):
    items: list[Item]


class ItemsUpdated(Struct):
    updated: int


class Models(Struct):
    """Manifests: of the model that serves, and of every one in the models folder."""

    active: Manifest | None
    versions: list[Manifest]


class Health(Struct):
    status: Literal["alive", "ready"]


class RouteTraffic(Struct):
    """`latency_counts[n]` is the requests that took up to `latency_bounds[n]` and over the bound before.

    The last entry is those over every bound.
    """

    method: str
    route: str
    requests: int
    refused: int
    failed: int
    seconds: float
    latency_counts: list[int]


class LiveAccuracy(Struct):
    """Mean NDCG@10 of the sampled baskets under the default strategy and under `frequency`; null before the first."""

    baskets: int
    default: float | None
    frequency: float | None


class Status(Struct):
    """Counts run from the service's start and cover all its workers. `users` and `baskets` are null in an outage."""

    time: datetime
    ready: bool
    store_problem: str | None
    model_problem: str | None
    model_version: str | None
    users: int | None
    baskets: int | None
    latency_bounds: list[float]
    routes: list[RouteTraffic]
    answers: int
    fallbacks: int
    stored_lines: int
    unknown_lines: int
    accuracy: LiveAccuracy
