"""The requests that the benchmark sends: real users, drawn at random, with their real baskets."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from urllib.parse import quote, urlencode

import polars as pl

from benchmarks.speed.processes import HOST

KEY = f"nb_{secrets.token_urlsafe(32)}"
FRESH_ID = "@" * 16  # the sender puts a new id of this length in its place
DRAWS = 50_000


@dataclass(frozen=True, slots=True)
class Call:
    path: str
    body: object = None  # JSON, which makes the call a POST

    def raw(self) -> bytes:
        head = f" {self.path} HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {KEY}\r\n"
        if self.body is None:
            return f"GET{head}\r\n".encode()
        body = json.dumps(self.body)
        return f"POST{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


@dataclass(frozen=True, slots=True)
class Visit:
    user_id: str
    items: list[str]  # one of the user's baskets


Parameters = dict[str, str | list[str]]


def draw(baskets: pl.DataFrame, count: int = DRAWS) -> list[Visit]:
    """Each user is as likely as any other. The draw is the same on every run."""
    users = baskets.sample(fraction=1, shuffle=True, seed=0).unique("user_id", keep="first", maintain_order=True)
    return [
        Visit(*row) for row in users.select("user_id", "item_id").sample(count, with_replacement=True, seed=0).rows()
    ]


def get(user_id: str, parameters: Parameters | None = None) -> Call:
    query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
    return Call(f"/v1/users/{quote(user_id, safe='')}/recommendations{query}")


def post(visit: Visit) -> Call:
    """The basket is stamped on arrival, so it is the user's latest."""
    return Call(f"/v1/users/{quote(visit.user_id, safe='')}/baskets", {"basket_id": FRESH_ID, "items": visit.items})


def filtered(visits: list[Visit], catalogue: pl.DataFrame) -> Iterator[tuple[str, Parameters]]:
    """Each has `explain`, a cart of up to 3 items and 2 exclusions; in turn `mode=repeat`, `mode=new` or categories."""
    category_of = dict(catalogue.select("item_id", "category").drop_nulls().rows())
    for visit, other, mode in zip(visits, reversed(visits), cycle(("repeat", "new", None))):
        categories = sorted({category_of[item] for item in visit.items[-3:] if item in category_of})
        narrowing: Parameters = {"mode": mode} if mode else {"category": categories}
        yield visit.user_id, {"explain": "true", "cart": visit.items[:3], "exclude": other.items[:2], **narrowing}
