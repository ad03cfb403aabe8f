"""The state of the service and of its model."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from nextbasket.api.outputs.webhooks import PlatformStatus
from nextbasket.model.manifest import Manifest
from nextbasket.store.errors import StoreErrorKind
from nextbasket.store.maintenance_status import MaintenanceStatus


class Models(Struct):
    """Manifests: of the model that serves, and of every one in the models folder.

    `damaged` says, by version, why one would not load.
    """

    active: Manifest | None
    versions: list[Manifest]
    damaged: dict[str, str] = field(default_factory=dict)


class Health(Struct):
    status: Literal["alive", "ready"]


class RouteTraffic(Struct):
    """`latency_counts[n]` is the requests that took up to `latency_bounds[n]` and over the bound before.

    The last entry is those over every bound. The `success_` fields leave out the refused and the failed.
    """

    method: str
    route: str
    requests: int
    refused: int
    failed: int
    seconds: float
    latency_counts: list[int]
    success_seconds: float = 0
    success_latency_counts: list[int] = field(default_factory=list)


class RecentTraffic(Struct):
    """The routes that were called in the last `seconds`: about a minute, or less just after a start."""

    seconds: float
    routes: list[RouteTraffic]


class Instance(Struct):
    """One run of `nextbasket serve`, with all its workers. Compare two answers' counts only if the `id` is the same."""

    id: str
    started: datetime


class StoreName(Struct):
    """The value of `--data-dir` for an embedded store, or of `--redis-url` without its user and password."""

    kind: Literal["embedded", "url"]
    location: str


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
    accuracy: LiveAccuracy  # of `model_version`
    accuracy_by_version: dict[str, LiveAccuracy] = field(default_factory=dict)
    instance: Instance | None = None
    recent: RecentTraffic | None = None
    store: StoreName | None = None
    store_problem_kind: StoreErrorKind | None = None
    model_advice: str | None = None
    maintenance: MaintenanceStatus | None = None
    webhooks: dict[str, PlatformStatus] = field(default_factory=dict)  # of the platforms that have a secret
