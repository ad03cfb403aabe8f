"""The state of the service and of its model."""

import asyncio
from datetime import UTC, datetime

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheDeliveryCounts, TheEngine, TheMetrics, TheSettings, TheSnapshots
from nextbasket.api.metrics import BOUNDS
from nextbasket.api.openapi import complete, described, reply
from nextbasket.api.outputs.status import Health, LiveAccuracy, Models, Status
from nextbasket.api.problems import RETRY_SOON, RefusalError
from nextbasket.api.service_state import service_state
from nextbasket.api.totals import Totals
from nextbasket.engine import Engine
from nextbasket.engine.model_health import active_model_problem, damaged_versions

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
    return Response(metrics.exposition(await service_state(engine)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/status", **described(Permission.READ, Status, (200, "Also while Redis is away.")))
async def get_status(
    engine: TheEngine,
    metrics: TheMetrics,
    snapshots: TheSnapshots,
    settings: TheSettings,
    deliveries: TheDeliveryCounts,
) -> Response:
    """Readiness, traffic and live accuracy. A damaged model is a problem even while an earlier one serves."""
    state = await service_state(engine)
    readiness, store = state.readiness, state.store
    damage = await asyncio.to_thread(active_model_problem, settings.models_dir, metrics.version)
    totals = Totals(metrics)
    accuracy = totals.accuracy()
    status = Status(
        time=datetime.now(UTC),
        instance=settings.instance,
        ready=readiness.ready,
        store=settings.store_name,
        store_problem=readiness.store,
        store_problem_kind=readiness.store_kind,
        model_problem=damage or readiness.model,
        model_advice=_model_advice(engine),
        model_version=metrics.version,
        users=store.users if store else None,
        baskets=store.baskets if store else None,
        latency_bounds=BOUNDS,
        routes=totals.traffic(),
        recent=snapshots.recent_traffic(totals),
        answers=totals.count("answers_total"),
        fallbacks=totals.count("fallbacks_total"),
        stored_lines=totals.count("stored_lines_total"),
        unknown_lines=totals.count("unknown_lines_total"),
        accuracy=accuracy[metrics.version] if metrics.version else LiveAccuracy(0, None, None),
        accuracy_by_version=accuracy,
        maintenance=state.maintenance,
        webhooks=deliveries.status(totals),
    )
    return reply(status)


@router.get("/v1/model", **described(Permission.READ, Models))
async def get_model(engine: TheEngine, settings: TheSettings) -> Response:
    """The active model's manifest, with its data and validation results, and those of the other versions."""
    info = await engine.model_info()
    serving = info.active.version if info.active else None
    damaged = await asyncio.to_thread(damaged_versions, settings.models_dir, serving)
    return reply(Models(info.active, info.versions, damaged))


def _model_advice(engine: Engine) -> str | None:
    if (recommender := engine.model.recommender) and (outdated := recommender.bundle.outdated_signals):
        return (
            "Retrain with `nextbasket train`: the model learned from signals that this release has changed "
            f"({', '.join(outdated)})."
        )
    return None
