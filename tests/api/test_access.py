import re

import httpx
import pytest

from nextbasket.api.access import Access
from nextbasket.errors import NextbasketError
from tests.api.answers import history, refusal
from tests.api.applications import application, caller
from tests.servers import FULL_KEY, READ_KEY

PUBLIC = {"health", "ready"}
SIGNED = {"receive_shopify", "receive_woocommerce"}
READABLE = {
    "get_forecast",
    *("get_recommendations", "query_recommendations", "get_anonymous_recommendations"),
    *("query_anonymous_recommendations", "search_items", "get_item", "get_metrics", "get_status", "get_model"),
}


def test_every_route_asks_for_the_right_key(service, name):
    with httpx.Client(base_url=service.url) as stranger:
        for route, operations in stranger.get("/openapi.json").json()["paths"].items():
            for method, operation in operations.items():
                path, called = re.sub(r"{\w+}", name, route), operation["operationId"]
                unknown, reader = (
                    stranger.request(method, path, json={}, headers={"Authorization": f"Bearer {key}"}).status_code
                    for key in ("wrong", READ_KEY)
                )
                if called in SIGNED:  # they are off without a secret, and no key opens them
                    assert (unknown, reader) == (404, 404), called
                    continue
                assert unknown == (200 if called in PUBLIC else 401), called
                assert reader in ((200, 404) if called in PUBLIC | READABLE else (403,)), called


@pytest.mark.parametrize(
    "sent", [None, "Bearer", FULL_KEY, f"Basic {FULL_KEY}", f"Bearer {FULL_KEY[:-1]}", b"Bearer \xff"]
)
def test_a_missing_or_wrong_key_stores_nothing(service, user, sent):
    headers = {"Authorization": sent} if sent else {}
    response = httpx.post(f"{service.url}{user}/baskets", json={"items": ["a"]}, headers=headers)
    assert (refusal(response), response.headers["www-authenticate"]) == ((401, "Authorization"), "Bearer")
    assert history(service.http, user) == {}


def test_no_other_spelling_of_a_path_gets_past_the_key(service):
    with httpx.Client(base_url=service.url) as stranger:
        for path in (
            "/%761/users/a",
            "/v1%2Fusers/a",
            "/v1/users/a/",
            "/./v1//users/a",
            "/metrics/",
            "/%2E%2E/client.py",
        ):
            assert stranger.get(path).status_code in (401, 404), path
        assert stranger.head("/v1/users/a").status_code == 401


async def test_the_consoles_files_need_no_key_and_may_load_nothing_from_other_hosts(tmp_path, monkeypatch):
    (tmp_path / "index.html").write_text("<h1>Console</h1>")
    monkeypatch.setattr("nextbasket.api.app.FOLDER", tmp_path)
    page = await caller(application(tmp_path, Access([FULL_KEY]))).get("/")
    assert page.text == "<h1>Console</h1>"
    assert "default-src 'self'" in page.headers["content-security-policy"]


def test_without_a_key_only_local_callers_are_served(start_service):
    service = start_service(keys=False)
    port = httpx.URL(service.url).port

    def post(**headers):
        return service.http.post("/v1/users/a/baskets", json={"items": ["a"]}, headers=headers)

    for host in ("shop.example", f"127.0.0.1.shop.example:{port}", "localhost.shop.example", "[::2]", "0.0.0.0", ""):
        assert refusal(post(Host=host)) == (403, "Host")
    for origin in ("https://shop.example", "null", "http://127.0.0.1:1"):
        assert refusal(post(Origin=origin)) == (403, "Origin")
    assert history(service.http, "/v1/users/a") == {}
    for host in (f"localhost:{port}", f"127.0.0.1:{port}", f"[::1]:{port}"):
        assert post(Host=host, Origin=f"http://{host}").is_success


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_an_open_address_needs_a_key(address):
    with pytest.raises(NextbasketError, match="nextbasket key"):
        Access().check_address(address)
    Access(["a-key"]).check_address(address)


@pytest.mark.parametrize("keys", [([""], []), (["a b"], []), ([], ["clé"]), (["same"], ["same"])])
def test_unusable_keys_are_refused(keys):
    with pytest.raises(NextbasketError, match="nextbasket key"):
        Access(*keys)
