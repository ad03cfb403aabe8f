"""Answers the paths that no route has: with one of the console's files, or with 404."""

from pathlib import Path

from fastapi import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from nextbasket.api.access import Permission

FOLDER = Path(__file__).parent.parent / "console"
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class ConsoleFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        scope["app"].access.check(
            dict(scope["headers"]), Permission.READ if path.startswith("v1/") else Permission.PUBLIC
        )
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response
