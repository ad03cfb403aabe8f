"""The one layer around FastAPI: request ids, access, limits, errors, metrics and the log."""

import itertools
import logging
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from time import perf_counter

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextbasket.api.access import Access
from nextbasket.api.endpoints import Endpoint, Endpoints
from nextbasket.api.intake import Intake
from nextbasket.api.metrics import Metrics
from nextbasket.api.problems import problem_response

# Given the endpoint, the path's ids, the query and the body. None leaves the request to FastAPI.
Shortcut = Callable[[Endpoint, tuple[str, ...], bytes, bytearray], Awaitable[Response] | None]

_SLOW_SECONDS = 1.0
_LONG_BODY_BYTES = 2**18  # a shortcut saves little on such a body, and a refused one would be parsed twice
_REQUEST_ID = re.compile(rb"[\w.-]{1,128}")
_log = logging.getLogger("nextbasket.requests")


class Gateway:
    def __init__(
        self,
        app: ASGIApp,
        endpoints: Endpoints,
        shortcuts: Mapping[str | None, Shortcut],
        access: Access,
        metrics: Metrics,
        log_reads: bool,
    ) -> None:
        self._app, self._endpoints, self._shortcuts = app, endpoints, shortcuts
        self._access, self._metrics, self._log_reads = access, metrics, log_reads
        self._intake = Intake()
        self._request_ids = map((secrets.token_hex(6).encode() + b"-%x").__mod__, itertools.count())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not request_id or not _REQUEST_ID.fullmatch(request_id):
            request_id = next(self._request_ids)
        scope["path"] = scope["raw_path"].decode("latin-1")
        endpoint, ids = self._endpoints.find(scope["method"], scope["path"])

        intake, body, failure = self._intake, bytearray(), None
        intake.requests += 1
        try:
            self._access.check(headers, endpoint.permission)
            if endpoint.route.startswith("/v1/"):  # probes and scrapes get through to a busy worker
                intake.check(scope["query_string"])
            endpoint.check_method()
            if endpoint.takes_body:
                endpoint.read_query(scope["query_string"])
                await intake.read(headers, receive, body)
            shortcut = self._shortcuts.get(endpoint.operation) if len(body) < _LONG_BODY_BYTES else None
            answer = shortcut(endpoint, ids, scope["query_string"], body) if shortcut else None
            response = await (answer or self._through_fastapi(endpoint, scope, receive, body))
        except Exception as error:
            response, failure = problem_response(error, request_id.decode()), error
        finally:
            intake.requests -= 1
            intake.body_bytes -= len(body)

        status, seconds = response.status_code, perf_counter() - started
        self._metrics.request(endpoint.method, endpoint.route, status, seconds)
        response.raw_headers.append((b"x-request-id", request_id))
        await send({"type": "http.response.start", "status": status, "headers": response.raw_headers})
        await send({"type": "http.response.body", "body": response.body})
        if status >= 400 or endpoint.writes or seconds > _SLOW_SECONDS or self._log_reads:
            _log_request(endpoint, request_id, status, seconds, failure)

    async def _through_fastapi(self, endpoint: Endpoint, scope: Scope, receive: Receive, body: bytearray) -> Response:
        if endpoint.route.startswith("/v1/"):
            endpoint.read_query(scope["query_string"])
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]
        sent: list[Message] = []

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def keep(message: Message) -> None:
            sent.append(message)

        # HEAD runs as GET; the server leaves out the body.
        await self._app({**scope, "method": "GET"} if scope["method"] == "HEAD" else scope, replay, keep)
        start, *parts = sent
        response = Response(b"".join(part["body"] for part in parts), start["status"])
        response.raw_headers = list(start["headers"])
        return response


def _log_request(endpoint: Endpoint, request_id: bytes, status: int, seconds: float, failure: Exception | None) -> None:
    fields = {
        "request_id": request_id.decode(),
        "method": endpoint.method,
        "route": endpoint.route,
        "status": status,
        "duration_ms": round(seconds * 1_000, 2),
    }
    if failure:
        fields["error"] = type(failure).__qualname__
    level = logging.ERROR if status >= 500 else logging.INFO
    _log.log(level, "request", extra={"fields": fields}, exc_info=failure if status == 500 else None)
