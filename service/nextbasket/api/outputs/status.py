"""The state of the service and of its model."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from nextbasket.model.manifest import Manifest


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
