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
from typing import NoReturn

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from nextbasket.api.access import Access
from nextbasket.api.endpoints import Endpoints
from nextbasket.api.gateway import Gateway
from nextbasket.api.metrics import Metrics
from nextbasket.api.openapi import document_of
from nextbasket.api.routes import ROUTERS
from nextbasket.api.shortcuts import shortcuts
from nextbasket.api.tally import Tally
from nextbasket.engine import Engine, EngineOptions, NoModelError

_CONSOLE = Path(__file__).parent.parent / "console"
_CONSOLE_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}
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


async def check_start(settings: ServiceSettings) -> None:
    """Raises what would stop a worker, while it can still be told in one sentence."""
    async with Engine.open(settings.redis_url, settings.models_dir, settings.engine):
        pass


def create_app(settings: ServiceSettings) -> Gateway:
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

    app = FastAPI(
        title="nextbasket",
        summary="Tells a shop what each customer will buy next.",
        version=version("nextbasket"),
        lifespan=lifespan,
        docs_url=None,  # these two pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([Exception, HTTPException, RequestValidationError], _leave_to_gateway),
        telemetry={"tracing": False, "metrics": False, "logs": False},  # spans would hold paths, and so users' ids
    )
    app.state.metrics = metrics
    for router in ROUTERS:
        app.include_router(router)
    if _CONSOLE.is_dir():
        app.mount("/", _Console(directory=_CONSOLE, html=True))
    endpoints = Endpoints(document_of(app))
    return Gateway(app, endpoints, shortcuts(app.state), settings.access, metrics, settings.log_reads)


class _Console(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_CONSOLE_HEADERS)
        return response


async def _leave_to_gateway(_: Request, error: Exception) -> NoReturn:
    raise error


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
