import json
import socket
from http.client import HTTPResponse

import httpx
import pytest
from fastapi import APIRouter, Request, Response

from nextbasket import limits
from nextbasket.api.access import Access, Permission
from nextbasket.api.openapi import described
from tests.api.answers import history, refusal
from tests.api.applications import application, caller
from tests.servers import FULL_KEY, READ_KEY

OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA"


async def echo(request: Request) -> Response:
    return Response(await request.body())


@pytest.fixture
def app(tmp_path):
    return application(tmp_path, Access([FULL_KEY], [READ_KEY]))


@pytest.mark.parametrize("path", ["/v1/hidden", "/hidden"])
async def test_a_route_that_says_nothing_needs_a_full_key_even_outside_the_schema(app, path):
    app.post(path, include_in_schema=False)(echo)
    statuses = [(await caller(app, key).post(path)).status_code for key in (None, READ_KEY, FULL_KEY)]
    assert statuses == [401, 403, 200]


async def test_an_application_with_an_unguarded_route_does_not_start(app):
    router = APIRouter()
    router.post("/v1/hidden")(echo)
    app.include_router(router)
    with pytest.raises(TypeError, match="GuardedRoute"):
        await caller(app).post("/v1/hidden")


def test_a_handler_that_asks_for_what_no_route_gives_is_refused_at_once(app):
    async def count(limit: int) -> None: ...

    with pytest.raises(TypeError, match="count"):
        app.get("/v1/count")(count)


@pytest.mark.parametrize("access", [Access(), Access([FULL_KEY])])
async def test_a_signed_route_gets_its_raw_body_without_a_key_and_within_the_limit(tmp_path, access):
    app = application(tmp_path, access)
    app.post("/v1/hook", **described(Permission.SIGNED))(echo)
    shop, body = caller(app), b"webhook_id=7 \xff"
    assert (await shop.post("/v1/hook?a=1", content=body, headers={"Host": "shop.example"})).content == body
    assert refusal(await shop.post("/v1/hook", content=bytes(limits.MAX_BODY_BYTES + 1))) == (413, "body")


@pytest.mark.parametrize("path", ["/v1/" + "a" * 5_000, "/" + "a" * 5_000, "/%00", "/%ff"])
async def test_a_path_that_no_file_could_have_is_not_found(app, path):
    assert refusal(await caller(app, FULL_KEY).get(path)) == (404, "path")


async def test_added_middleware_sees_the_busy_routes(app):
    seen = []

    def watching(inner):
        async def watch(scope, receive, send):
            await inner(scope, receive, send)
            seen.append(scope["route"].name)

        return watch

    app.add_middleware(watching)
    await caller(app, FULL_KEY).get("/v1/users/a/recommendations")
    await caller(app, FULL_KEY).post("/v1/users/a/baskets", json={"items": ["a"]})
    assert seen == ["get_recommendations", "add_basket"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("split", [False, True])
def test_an_offer_to_upgrade_loses_neither_the_body_nor_the_connection(service, user, chunked, split):
    url = httpx.URL(service.url)
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        for basket_id, closing in (("1", ""), ("2", ""), ("3", "Connection: close\r\n")):
            body = json.dumps({"basket_id": basket_id, "items": ["a"]})
            length = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
            body = f"{len(body):x}\r\n{body}\r\n0\r\n\r\n" if chunked else body
            head = f"POST {user}/baskets HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {FULL_KEY}\r\n{OFFER}\r\n"
            head += f"{closing}Content-Type: application/json\r\n{length}\r\n"
            if split:
                connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
                assert connection.recv(100).startswith(b"HTTP/1.1 100")
            connection.sendall((body if split else f"{head}\r\n{body}").encode())
            response = HTTPResponse(connection)
            response.begin()
            assert (response.status, json.load(response)["basket_id"]) == (201, basket_id)
    assert history(service.http, user).keys() == {"1", "2", "3"}


def test_under_a_prefix_ids_keep_their_slashes_and_keys_still_count(start_service):
    http = start_service("--path-prefix", "shop/next/").http
    user = "/v1/users/gid%3A%2F%2Fshopify%2FCustomer%2F1"
    stored = http.post(f"/shop/next{user}/baskets", json={"basket_id": "1", "items": ["a"]})
    assert stored.json()["user_id"] == "gid://shopify/Customer/1"
    assert history(http, f"/shop/next{user}") == history(http, user) == {"1": {"a": 1}}
    assert http.get("/shop/next/openapi.json").json()["servers"] == [{"url": "/shop/next"}]
    assert "<html" in http.get("/shop/next/").text
    assert http.get("/shop/next").headers["location"].endswith("/shop/next/")
    assert refusal(http.get(f"/shop/nextdoor{user}")) == (404, "path")
    assert http.get(f"/shop/next{user}", headers={"Authorization": ""}).status_code == 401
