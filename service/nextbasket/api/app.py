"""Puts one worker's application together."""

import asyncio
import gc
import logging
import multiprocessing
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import cast

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from starlette.types import ASGIApp

from nextbasket.api.access import Access, Permission
from nextbasket.api.console import FOLDER, ConsoleFiles
from nextbasket.api.gateway import Gateway
from nextbasket.api.intake import Intake
from nextbasket.api.metrics import Metrics
from nextbasket.api.openapi import described
from nextbasket.api.route import GuardedRoute
from nextbasket.api.routes import ROUTERS
from nextbasket.api.tally import Tally
from nextbasket.engine import Engine, EngineOptions, NoModelError

_ROUTE_OPTIONS = ("methods", "tags", "dependencies", "include_in_schema", *described(Permission.FULL))
_FLUSH_SECONDS = 0.25
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ServiceSettings:
    redis_url: str
    models_dir: Path
    tally_dir: Path  # shared by the workers of one service, and empty at its start
    access: Access
    engine: EngineOptions
    log_reads: bool = False
    path_prefix: str = ""  # such as /nextbasket; every path also answers without it


class Application(FastAPI):
    """FastAPI without its stock middleware, whose work the gateway does, and with guarded routes alone."""

    access: Access
    intake: Intake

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
    async with Engine.open(settings.redis_url, settings.models_dir, settings.engine):
        pass


def create_app(settings: ServiceSettings) -> Application:
    metrics = Metrics(Tally(settings.tally_dir))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # A worker that replaces a dead one must come up whatever is wrong, or the whole service would stop.
        options = replace(settings.engine, start_anyway=True)
        async with Engine.open(settings.redis_url, settings.models_dir, options, metrics) as app.state.engine:
            if not metrics.manifest:
                _log.warning(NoModelError())
            chores = asyncio.create_task(_do_chores(metrics.tally))
            gc.collect()
            gc.freeze()  # what exists now lives as long as the worker, so collections need not walk it
            yield
            chores.cancel()
            metrics.tally.flush()

    app = Application(
        title="nextbasket",
        summary="Tells a shop what each customer will buy next.",
        version=version("nextbasket"),
        lifespan=lifespan,
        root_path=settings.path_prefix,
        servers=[{"url": settings.path_prefix}] if settings.path_prefix else None,
        openapi_url=None,  # a route of ours serves it, without FastAPI's pages, which load scripts from other hosts
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # spans would hold paths, and so users' ids
    )
    app.access, app.intake, app.state.metrics = settings.access, Intake(), metrics
    app.router.route_class = GuardedRoute
    for router in ROUTERS:
        app.add_routes(router)
    app.router.default = ConsoleFiles(directory=FOLDER, html=True)
    app.add_middleware(Gateway, metrics, settings.log_reads)
    return app


async def _do_chores(tally: Tally) -> None:
    parent = multiprocessing.parent_process()
    while parent is None or parent.is_alive():
        try:
            tally.flush()
        except OSError as error:
            _log.warning("Cannot share this worker's metrics: %s", error.strerror)
            await asyncio.sleep(10)
        await asyncio.sleep(_FLUSH_SECONDS)
    signal.raise_signal(signal.SIGTERM)  # the parent was killed, and an orphan would keep the port from its successor
