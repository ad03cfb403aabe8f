"""Puts one worker's application together."""

import asyncio
import gc
import logging
import multiprocessing
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import cast

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from starlette.types import ASGIApp

from nextbasket.api.access import Access, Permission
from nextbasket.api.console import FOLDER, ConsoleFiles
from nextbasket.api.deliveries import DeliveryCounts
from nextbasket.api.gateway import Gateway
from nextbasket.api.intake import Intake
from nextbasket.api.metrics import Metrics
from nextbasket.api.openapi import described
from nextbasket.api.route import GuardedRoute
from nextbasket.api.routes import ROUTERS
from nextbasket.api.settings import ServiceSettings
from nextbasket.api.totals import SNAPSHOT_SECONDS, Snapshots
from nextbasket.engine import Engine, NoModelError

_ROUTE_OPTIONS = ("methods", "tags", "dependencies", "include_in_schema", *described(Permission.FULL))
_PARENT_CHECK_SECONDS = 0.25
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more than a batch of requests holds; Python's 700 would walk each batch
_log = logging.getLogger(__name__)


class Application(FastAPI):
    """FastAPI without its stock middleware, whose work the gateway does, and with guarded routes alone."""

    access: Access
    intake: Intake
    signed_intake: Intake  # anyone may send to signed routes, and must not crowd out the callers who have a key

    def add_routes(self, router: APIRouter) -> None:
        """`include_router` would keep the routes' own class, and match each path twice."""
        for route in cast(list[APIRoute], router.routes):
            self.add_api_route(route.path, route.endpoint, **{name: getattr(route, name) for name in _ROUTE_OPTIONS})

    def build_middleware_stack(self) -> ASGIApp:
        if unguarded := [route for route in self.routes if not isinstance(route, GuardedRoute)]:
            raise TypeError(f"Every route must be a GuardedRoute, or it would be served without a key: {unguarded}")
        stack: ASGIApp = self.router
        for middleware, arguments, options in reversed(self.user_middleware):
            stack = middleware(stack, *arguments, **options)
        return stack


async def check_start(settings: ServiceSettings) -> None:
    """Raises what would stop a worker, while it can still be told in one sentence."""
    async with Engine.open(settings.redis_url, settings.models_dir, replace(settings.engine, follow=False)):
        pass


def create_app(settings: ServiceSettings) -> Application:
    metrics = Metrics(settings.metrics_dir)
    snapshots = Snapshots(metrics)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # A worker that replaces a dead one must come up whatever is wrong, or the whole service would stop.
        options = replace(settings.engine, start_anyway=True)
        async with Engine.open(settings.redis_url, settings.models_dir, options, metrics) as app.state.engine:
            if not metrics.manifest:
                _log.warning(NoModelError())
            chores = [
                asyncio.create_task(_take_snapshots(snapshots, settings.metrics_dir)),
                asyncio.create_task(_end_with_parent()),
            ]
            gc.collect()
            gc.freeze()  # what exists now lives as long as the worker, so collections need not walk it
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            yield
            for chore in chores:
                chore.cancel()

    app = Application(
        title="nextbasket",
        summary="Tells a shop what each customer will buy next.",
        version=version("nextbasket"),
        lifespan=lifespan,
        servers=[{"url": settings.path_prefix}] if settings.path_prefix else None,
        openapi_url=None,  # a route of ours serves it, without FastAPI's pages, which load scripts from other hosts
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # spans would hold paths, and so users' ids
    )
    app.access, app.intake, app.signed_intake = settings.access, Intake(), Intake()
    app.state.settings, app.state.metrics, app.state.snapshots = settings, metrics, snapshots
    app.state.deliveries = DeliveryCounts(settings.webhook_secrets)
    app.router.route_class = GuardedRoute
    for router in ROUTERS:
        app.add_routes(router)
    app.router.default = ConsoleFiles(directory=FOLDER, html=True)
    app.add_middleware(Gateway, metrics, settings.log_reads, settings.path_prefix)
    return app


async def _take_snapshots(snapshots: Snapshots, metrics_dir: Path) -> None:
    while True:
        await asyncio.sleep(SNAPSHOT_SECONDS)
        snapshots.take()
        for file in metrics_dir.glob("*"):
            file.touch()  # cleaners remove temporary files that look idle, as those written through mmap can


async def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    while parent is None or parent.is_alive():
        await asyncio.sleep(_PARENT_CHECK_SECONDS)
    signal.raise_signal(signal.SIGTERM)  # the parent was killed, and an orphan would keep the port from its successor
