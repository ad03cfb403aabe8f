"""The middleware that every request passes: request ids, errors as problem documents, metrics and the log."""

import itertools
import logging
import re
import secrets
from collections.abc import Awaitable
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextbasket.api.metrics import Metrics
from nextbasket.api.problems import problem_response

_SLOW_SECONDS = 1.0
_REQUEST_ID = re.compile(rb"[\w.-]{1,128}")
_log = logging.getLogger("nextbasket.requests")


class Gateway:
    def __init__(self, app: ASGIApp, metrics: Metrics, log_reads: bool, path_prefix: str) -> None:
        self._app, self._metrics, self._log_reads, self._path_prefix = app, metrics, log_reads, path_prefix
        self._id_prefix, self._numbers = secrets.token_hex(6).encode(), itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, failure = perf_counter(), 0, None
        request_id = dict(scope["headers"]).get(b"x-request-id")
        if not request_id or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%s-%x" % (self._id_prefix, next(self._numbers))
        scope["path"] = scope["raw_path"].decode("latin-1")  # as it was sent, so that an id's %2F divides nothing
        scope["root_path"] = self._path_prefix  # the router takes it off a path that begins with it

        def count_and_send(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
                self._metrics.request(*_labels(scope, status), status, perf_counter() - started)
            return send(message)

        try:
            await self._app(scope, receive, count_and_send)
        except Exception as error:
            if status:  # too late for another answer
                raise
            failure = error
            await problem_response(error, request_id.decode())(scope, receive, count_and_send)
        seconds = perf_counter() - started
        if status >= 400 or seconds > _SLOW_SECONDS or self._log_reads or ("route" in scope and scope["route"].writes):
            _log_request(scope, request_id, status, seconds, failure)


def _labels(scope: Scope, status: int) -> tuple[str, str]:
    """The method and the route's template. Neither holds text that the caller chose, such as an id."""
    if route := scope.get("route"):
        return route.method if route.takes(scope["method"]) else "other", route.path
    return ("GET", "/") if status < 400 else ("other", "other")  # a file of the console, or a wrong path


def _log_request(scope: Scope, request_id: bytes, status: int, seconds: float, failure: Exception | None) -> None:
    method, route = _labels(scope, status)
    fields = {
        "request_id": request_id.decode(),
        "method": method,
        "route": route,
        "status": status,
        "duration_ms": round(seconds * 1_000, 2),
    }
    if failure:
        fields["error"] = type(failure).__qualname__
    level = logging.ERROR if status >= 500 else logging.INFO
    _log.log(level, "request", extra={"fields": fields}, exc_info=failure if status == 500 else None)
