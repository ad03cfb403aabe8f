import asyncio
import re
import socket
from pathlib import Path

import httpx
import pytest
from fastapi import Request

from nextbasket import limits
from nextbasket.api.access import Access, Permission
from nextbasket.api.openapi import described
from tests.api.answers import history, refusal
from tests.api.applications import application, caller

JSON = {"Content-Type": "application/json"}
UNKNOWN = dict.fromkeys(range(100), 0)


def ids(count):
    return [str(number) for number in range(count)]


@pytest.mark.parametrize(
    ("method", "path", "field", "limit", "entry"),
    [
        ("POST", "/v1/users/wholesaler/baskets", "items", limits.MAX_BASKET_ITEMS, str),
        ("POST", "/v1/baskets", "baskets", limits.MAX_BATCH_BASKETS, lambda _: {"user_id": "batch", "items": ["a"]}),
        ("PUT", "/v1/items", "items", limits.MAX_BATCH_ITEMS, lambda _: {"item_id": "a"}),
        ("POST", "/v1/recommendations", "allow", limits.MAX_ALLOWED_ITEMS, str),
        *(
            ("POST", "/v1/recommendations", name, limits.MAX_FILTER_VALUES, str)
            for name in ("cart", "exclude", "category")
        ),
    ],
)
def test_a_list_may_reach_its_limit_and_not_pass_it(http, method, path, field, limit, entry):
    entries = [entry(text) for text in ids(limit + 1)]
    assert refusal(http.request(method, path, json={field: entries})) == (422, field)
    assert http.request(method, path, json={field: entries[:-1]}).is_success
    http.delete("/v1/users/wholesaler")


def test_a_body_may_reach_its_limit_and_not_pass_it_even_in_chunks(http, user):
    body = b'{"items": ["a"]}'.ljust(limits.MAX_BODY_BYTES)
    assert refusal(http.post(f"{user}/baskets", content=body + b" ", headers=JSON)) == (413, "body")
    assert refusal(http.post(f"{user}/baskets", content=iter([body, b" "]), headers=JSON)) == (413, "body")
    assert history(http, user) == {}
    assert http.post(f"{user}/baskets", content=body, headers=JSON).status_code == 201


def test_queries_and_pages_have_limits(http, user):
    assert refusal(http.get(f"{user}/recommendations?cart={'a' * limits.MAX_QUERY_BYTES}")) == (414, "query")
    assert refusal(http.get(f"{user}/recommendations", params={"cart": ids(limits.MAX_FILTER_VALUES + 1)})) == (
        422,
        "cart",
    )
    assert refusal(http.get(f"{user}/baskets", params={"limit": limits.MAX_PAGE + 1})) == (422, "limit")


def test_headers_that_never_end_are_cut_off(service):
    url = httpx.URL(service.url)
    with socket.create_connection((url.host, url.port), timeout=10) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nCookie: ".ljust(limits.MAX_HEAD_BYTES + 1, b"a"))
        assert connection.recv(1_000).startswith(b"HTTP/1.1 400")


def test_a_problem_stays_small_whatever_was_sent(http, user):
    response = http.post(f"{user}/baskets", json={"items": ["a"]} | {"x" * 500 + text: 1 for text in ids(500)})
    assert response.status_code == 422
    assert len(response.content) < 10_000


@pytest.mark.parametrize(
    ("method", "path", "body", "field"),
    [
        ("POST", "/v1/users/a/baskets", UNKNOWN, "body"),
        ("POST", "/v1/users/a/baskets", {"items": [UNKNOWN]}, "items[0]"),
        ("POST", "/v1/users/a/merge", UNKNOWN, "body"),
        ("POST", "/v1/baskets", UNKNOWN, "body"),
        ("POST", "/v1/recommendations", UNKNOWN, "body"),
        ("PUT", "/v1/items", UNKNOWN, "body"),
        ("PUT", "/v1/items", {"items": [UNKNOWN]}, "items[0]"),
    ],
)
def test_a_crowd_of_unknown_fields_is_one_error(http, method, path, body, field):
    assert [error["field"] for error in http.request(method, path, json=body).json()["errors"]] == [field]


@pytest.fixture
def local(tmp_path):
    return caller(application(tmp_path, Access()))


async def stalled(start, barrier):
    """Meets the test at the barrier once `start` is read, and again to end."""
    yield start
    await barrier.wait()
    await barrier.wait()


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS_IN_FLIGHT", 3), ("MAX_BYTES_IN_FLIGHT", 30)])
async def test_a_full_worker_refuses_at_once_and_recovers(local, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    barrier, url = asyncio.Barrier(4), "/v1/users/a/baskets"
    held = [asyncio.create_task(local.post(url, content=stalled(b"{".ljust(10), barrier), headers=JSON)) for _ in "123"]
    await asyncio.wait_for(barrier.wait(), 60)
    refused = await local.post(url, json={})
    assert (refusal(refused), refused.headers["retry-after"]) == ((503, None), "1")
    assert (await local.get("/health")).status_code == 200
    await barrier.wait()
    assert [response.status_code for response in await asyncio.gather(*held)] == [422] * 3
    assert refusal(await local.post(url, content="{", headers=JSON)) == (422, "body")


async def test_uploads_without_a_key_do_not_crowd_out_other_callers(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REQUESTS_IN_FLIGHT", 1)
    app, barrier = application(tmp_path, Access()), asyncio.Barrier(2)

    @app.post("/v1/hook", **described(Permission.SIGNED))
    async def hook(request: Request) -> None: ...

    held = asyncio.create_task(caller(app).post("/v1/hook", content=stalled(b"{", barrier)))
    await asyncio.wait_for(barrier.wait(), 60)
    assert refusal(await caller(app).post("/v1/hook")) == (503, None)
    assert refusal(await caller(app).post("/v1/baskets", json={})) == (422, "baskets")
    await barrier.wait()
    assert (await held).status_code == 204


async def test_a_stalled_upload_is_given_up(local, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_SECONDS", 0.01)
    response = await local.post("/v1/baskets", content=stalled(b"{", asyncio.Barrier(2)), headers=JSON)
    assert refusal(response) == (408, "body")


async def test_a_bug_is_a_problem_document_and_a_logged_traceback(local, caplog):
    assert refusal(await local.get("/v1/recommendations")) == (500, None)
    assert caplog.records[-1].exc_info


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text()
    stated = {name: value for value, name in re.findall(r"\| ([\d,]+)[^|]*\|[^|]*\| `(MAX_\w+)` \|", manual)}
    assert stated == {name: f"{value:,.0f}" for name, value in vars(limits).items() if name.startswith("MAX_")}
