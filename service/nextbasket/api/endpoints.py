"""What must be known of a route before it runs. It is read from the OpenAPI document, so the two cannot differ."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote_to_bytes

from nextbasket.api.access import Permission
from nextbasket.api.problems import RefusalError
from nextbasket.errors import InvalidInputError


@dataclass(frozen=True, slots=True, eq=False)
class Endpoint:
    method: str
    route: str  # the template, which holds no id and so may be logged
    permission: Permission
    operation: str | None = None
    parameters: dict[str, bool] = field(default_factory=dict)  # name: whether it may be repeated
    takes_body: bool = False
    allowed: str | None = None  # set where the path exists but not under this method

    @property
    def writes(self) -> bool:
        return self.permission is Permission.FULL and self.method != "GET"

    def check_method(self) -> None:
        if self.allowed:
            raise RefusalError(405, "method", f"Use {self.allowed} here.", {"allow": self.allowed})

    def read_query(self, query: bytes) -> dict[str, Any]:
        """Refuses what FastAPI would pass over in silence: a misspelt name, a second value, bytes that are not text."""
        values: dict[str, Any] = {}
        for pair in filter(None, query.replace(b"+", b" ").split(b"&")):
            raw_name, _, raw_value = pair.partition(b"=")
            name = unquote_to_bytes(raw_name).decode(errors="replace")
            if name not in self.parameters:
                raise InvalidInputError(
                    name, f"Unknown parameter. This call takes {', '.join(self.parameters) or 'none'}."
                )
            try:
                value = unquote_to_bytes(raw_value).decode()
            except UnicodeDecodeError:
                raise InvalidInputError(name, "Percent-encode the value as UTF-8.") from None
            if self.parameters[name]:
                values.setdefault(name, []).append(value)
            elif name in values:
                raise InvalidInputError(name, "Give this parameter once.")
            else:
                values[name] = value
        return values


_UNKNOWN = Endpoint("other", "other", Permission.READ)
_FILE = Endpoint("other", "other", Permission.NONE)


class Endpoints:
    def __init__(self, document: dict[str, Any]) -> None:
        self._routes = []
        for route, operations in document["paths"].items():
            methods = {name.upper(): _endpoint(name.upper(), route, each) for name, each in operations.items()}
            wrong = Endpoint("other", route, Permission.READ, allowed=", ".join(methods))
            if "GET" in methods:
                methods["HEAD"] = methods["GET"]
            self._routes.append((re.compile(re.sub(r"{\w+}", "([^/]+)", route)).fullmatch, methods, wrong))

    def find(self, method: str, path: str) -> tuple[Endpoint, tuple[str, ...]]:
        """The endpoint, and the ids in the path, still percent-encoded."""
        for matches, methods, wrong in self._routes:
            if match := matches(path):
                return methods.get(method, wrong), match.groups()
        return _UNKNOWN if path.startswith("/v1/") else _FILE, ()


def _endpoint(method: str, route: str, operation: dict[str, Any]) -> Endpoint:
    schemes = {name for choice in operation["security"] for name in choice}
    return Endpoint(
        method,
        route,
        Permission.READ if "read_key" in schemes else Permission.FULL if schemes else Permission.NONE,
        operation["operationId"],
        {
            each["name"]: each["schema"].get("type") == "array"
            for each in operation.get("parameters", ())
            if each["in"] == "query"
        },
        "requestBody" in operation,
    )
