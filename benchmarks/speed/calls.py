"""The requests that the benchmark sends: real users, drawn at random, with their real baskets."""

import json
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import cycle
from urllib.parse import quote, urlencode

import polars as pl

from benchmarks.speed.processes import HOST

KEY = f"nb_{secrets.token_urlsafe(32)}"
FRESH_ID = "@" * 16  # the sender puts a new id of this length in its place
DRAWS = 20_000


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    path: str
    body: object = None  # sent as JSON
    headers: Mapping[str, str] = field(default_factory=dict)

    def raw(self) -> bytes:
        headers = {"Host": HOST, "Authorization": f"Bearer {KEY}", **self.headers}
        body = "" if self.body is None else json.dumps(self.body)
        if body:
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(body))}
        lines = [f"{self.method} {self.path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*lines, "", body]).encode()


@dataclass(frozen=True, slots=True)
class Visit:
    user_id: str
    items: list[str]  # one of the user's baskets


Parameters = dict[str, str | float | bool | list[str]]
Ask = tuple[str, Parameters]  # a user's id, and what is asked of their recommendations


def draw(baskets: pl.DataFrame, count: int = DRAWS) -> list[Visit]:
    """Each user is as likely as any other. The draw is the same on every run."""
    users = baskets.sample(fraction=1, shuffle=True, seed=0).unique("user_id", keep="first", maintain_order=True)
    return [
        Visit(*row) for row in users.select("user_id", "item_id").sample(count, with_replacement=True, seed=0).rows()
    ]


def user_path(user_id: str, rest: str) -> str:
    return f"/v1/users/{quote(user_id, safe='')}/{rest}"


def get(user_id: str, parameters: Parameters | None = None) -> Call:
    query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
    return Call("GET", user_path(user_id, f"recommendations{query}"))


def forecast(user_id: str) -> Call:
    return Call("GET", user_path(user_id, "forecast"))


def search(words: str) -> Call:
    return Call("GET", f"/v1/items?{urlencode({'q': words})}")


def post(visit: Visit, basket_id: str = FRESH_ID, **fields: str) -> Call:
    """Without a `timestamp` the basket is stamped on arrival, and so is the user's latest."""
    return Call("POST", user_path(visit.user_id, "baskets"), {"basket_id": basket_id, "items": visit.items, **fields})


def filtered(visits: list[Visit], category_of: Mapping[str, str]) -> Iterator[Ask]:
    """Each has `explain`, a cart of up to 3 items and 2 exclusions; in turn `mode=repeat`, `mode=new` or categories."""
    for visit, other, mode in zip(visits, reversed(visits), cycle(("repeat", "new", None))):
        narrowing: Parameters = {"mode": mode} if mode else {"category": _categories(visit.items[-3:], category_of)}
        yield visit.user_id, {"explain": True, "cart": visit.items[:3], "exclude": other.items[:2], **narrowing}


def ruled(visits: list[Visit], category_of: Mapping[str, str]) -> Iterator[Ask]:
    """One item of each category and group, none of a category that the user buys, and a lowest score."""
    for visit in visits:
        excluded = _categories(visit.items[:1], category_of)
        yield (
            visit.user_id,
            {"max_per_category": 1, "max_per_group": 1, "exclude_category": excluded, "min_score": 1e-3},
        )


def _categories(item_ids: list[str], category_of: Mapping[str, str]) -> list[str]:
    return sorted({category_of[item_id] for item_id in item_ids if item_id in category_of})
