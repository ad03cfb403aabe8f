"""The class of every route: it checks access and limits, then calls the handler."""

from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from nextbasket.api.access import Permission
from nextbasket.api.aliases import MARK, resolve_aliases, under_alias
from nextbasket.api.arguments import Arguments
from nextbasket.api.intake import check_json, replay
from nextbasket.api.openapi import ACCESS
from nextbasket.api.problems import RefusalError


class GuardedRoute(APIRoute):
    """Needs a full key, unless `described` names another permission. A handler that returns None gives 204."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["operation_id"] = endpoint.__name__
        super().__init__(path, endpoint, **options)
        (self.method,) = options["methods"]
        self.permission = Permission((self.openapi_extra or {}).get(ACCESS, Permission.FULL))
        self.writes = self.method != "GET" and self.permission in (Permission.FULL, Permission.SIGNED)
        self._limited = path.startswith("/v1/")  # probes and scrapes get through to a busy worker
        # Probes, scrapers and shop platforms may add parameters of their own.
        self._arguments = Arguments(self, any_query=not self._limited or self.permission is Permission.SIGNED)

    def takes(self, method: str) -> bool:
        return method == self.method or (method == "HEAD" and self.method == "GET")

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, headers, body = scope["app"], dict(scope["headers"]), bytearray()
        if not self.takes(scope["method"]):
            app.access.check(headers, Permission.READ)
            allowed = ", ".join(route.method for route in app.routes if route.path == self.path)
            raise RefusalError(405, "method", f"Use {allowed} here.", {"allow": allowed})
        app.access.check(headers, self.permission)
        intake = app.signed_intake if self.permission is Permission.SIGNED else app.intake
        arguments = self._arguments
        intake.requests += 1
        try:
            if self._limited:
                intake.check(scope["query_string"])
            values = arguments.from_url(scope["path_params"], scope["query_string"])
            if arguments.takes_json:
                check_json(headers)
            if arguments.takes_body:
                await intake.read(headers, receive, body)
                receive = replay(body, receive)
            json_body, asked_id = body if arguments.takes_json else b"", values.get("user_id")
            if MARK in scope["raw_path"] or MARK in scope["query_string"] or MARK in json_body:
                json_body = await resolve_aliases(app.state.engine, values, json_body)
            await arguments.complete(values, Request(scope, receive), json_body)
            response = await self.endpoint(**values) or Response(status_code=204)
            if values.get("user_id") != asked_id and not app.access.has_full_key(headers):
                response = under_alias(response, asked_id)
        finally:
            intake.requests -= 1
            intake.body_bytes -= len(body)
        await response(scope, receive, send)
