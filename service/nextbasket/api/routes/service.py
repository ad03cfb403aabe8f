"""The state of the service and of its model."""

from contextlib import suppress
from datetime import UTC, datetime

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine, TheMetrics
from nextbasket.api.metrics import BOUNDS, count, live_accuracy, traffic
from nextbasket.api.openapi import complete, described, reply
from nextbasket.api.outputs.status import Health, Models, Status
from nextbasket.api.problems import RETRY_SOON, RefusalError
from nextbasket.engine import Engine, Readiness, StoreInfo, StoreUnavailableError

router = APIRouter(tags=["service"])


@router.get("/health", **described(Permission.PUBLIC, Health, (200, "Alive.")))
async def health() -> Response:
    """Whether the process is alive. It asks nothing of Redis."""
    return reply(Health("alive"))


@router.get("/ready", **described(Permission.PUBLIC, Health, (200, "Able to serve.")))
async def ready(engine: TheEngine) -> Response:
    """Whether Redis takes writes and a model is active."""
    readiness = await engine.readiness()
    if not readiness.ready:
        # This call needs no key, so it does not give Redis's address or the error's text.
        cause = "Redis is not available; GET /v1/status says why." if readiness.store else str(readiness.model)
        raise RefusalError(503, None, cause, RETRY_SOON)
    return reply(Health("ready"))


@router.get("/openapi.json", include_in_schema=False, **described(Permission.PUBLIC))
async def get_openapi(request: Request) -> Response:
    return reply(complete(request.app.openapi()))


@router.get("/metrics", **described(Permission.READ, str, (200, "Prometheus's text format.")))
async def get_metrics(engine: TheEngine, metrics: TheMetrics) -> Response:
    """Counters and histograms, summed over this service's workers."""
    readiness, store = await _state(engine)
    return Response(metrics.exposition(readiness.ready, store), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/status", **described(Permission.READ, Status, (200, "Also while Redis is away.")))
async def get_status(engine: TheEngine, metrics: TheMetrics) -> Response:
    """Readiness, traffic and live accuracy. For rates, take the difference of two answers."""
    readiness, store = await _state(engine)
    totals = metrics.tally.total()
    status = Status(
        time=datetime.now(UTC),
        ready=readiness.ready,
        store_problem=readiness.store,
        model_problem=readiness.model,
        model_version=metrics.manifest.version if metrics.manifest else None,
        users=store.users if store else None,
        baskets=store.baskets if store else None,
        latency_bounds=BOUNDS,
        routes=traffic(totals),
        answers=count(totals, "answers"),
        fallbacks=count(totals, "fallbacks"),
        stored_lines=count(totals, "stored_lines"),
        unknown_lines=count(totals, "unknown_lines"),
        accuracy=live_accuracy(totals),
    )
    return reply(status)


@router.get("/v1/model", **described(Permission.READ, Models))
async def get_model(engine: TheEngine) -> Response:
    """The active model's manifest, with its data and validation results, and those of the other versions."""
    info = await engine.model_info()
    return reply(Models(info.active, info.versions))


async def _state(engine: Engine) -> tuple[Readiness, StoreInfo | None]:
    readiness = await engine.readiness()
    if not readiness.store:
        with suppress(StoreUnavailableError):
            return readiness, await engine.store_info()
    return readiness, None
