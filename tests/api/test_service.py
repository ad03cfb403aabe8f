import json
import logging
import re
import sys
from pathlib import Path

import httpx
import redis
from prometheus_client.parser import text_string_to_metric_families

from nextbasket.api.logs import JsonFormatter
from tests.api.answers import history, refusal
from tests.redis_servers import wait_until
from tests.servers import FULL_KEY, READ_KEY

DOCS = Path(__file__).parents[2] / "docs"


def test_unknown_paths_methods_and_parameters_are_refused(http, user):
    for path in ("/v1/nothing", "/v1/users/a/b/baskets", "/v1/users//baskets", "/docs", "/redoc"):
        assert refusal(http.get(path)) == (404, "path")
    wrong = http.delete(f"{user}/baskets")
    assert (refusal(wrong), wrong.headers["allow"]) == ((405, "method"), "POST, GET")
    assert refusal(http.post(f"{user}/baskets?basket_id=1", json={"items": ["a"]})) == (422, "basket_id")
    assert refusal(http.post(f"{user}/recommendations?k=1", json={})) == (422, "k")
    assert refusal(http.delete(f"{user}?dry_run=true")) == (422, "dry_run")
    assert http.head("/health").status_code == http.get("/ready?probe=1").status_code == 200


def test_the_model_that_answers_is_the_active_one(http):
    models = http.get("/v1/model").json()
    assert models["active"] in models["versions"]
    assert models["active"]["version"] == http.get("/v1/recommendations").json()["model_version"]


def test_the_log_has_request_ids_and_neither_users_nor_keys(service, user, name):
    http = service.http
    stored = http.post(f"{user}/baskets", json={"items": ["a"]}, headers={"X-Request-ID": "order-17"})
    read = http.get(f"{user}/recommendations", headers={"X-Request-ID": '"; odd'})
    refused = [http.get(f"{user}/x"), http.get(f"{user}/recommendations?{name}=1"), http.request("PATCH", user)]
    metrics = http.get("/metrics").text
    lines = {line.get("request_id"): line for line in service.log()}
    assert stored.headers["x-request-id"] == "order-17"
    assert (lines["order-17"]["route"], lines["order-17"]["status"]) == ("/v1/users/{user_id}/baskets", 201)
    assert re.fullmatch(r"\w+-\w+", read.headers["x-request-id"])
    assert [lines[response.headers["x-request-id"]]["status"] for response in refused] == [404, 422, 405]
    for secret in (name, FULL_KEY, READ_KEY):
        assert secret not in service.log_file.read_text() + metrics


def test_a_traceback_is_logged_without_the_errors_text():
    user_id = "anna@shop.example"
    try:
        raise KeyError(user_id)
    except KeyError:
        line = JsonFormatter().format(logging.makeLogRecord({"levelname": "ERROR", "exc_info": sys.exc_info()}))
    assert user_id not in line
    assert json.loads(line)["error"] == "KeyError"
    assert "test_service.py" in json.loads(line)["traceback"][0]


def test_status_counts_what_happened(http, user, name):
    before = http.get("/v1/status").json()
    http.get(f"{user}/recommendations")
    http.post(f"{user}/baskets", json={"items": [name]})
    http.get(f"{user}/recommendations")
    after = http.get("/v1/status").json()
    moves = {"users": 1, "baskets": 1, "answers": 2, "fallbacks": 1, "stored_lines": 1, "unknown_lines": 1}
    assert {field: after[field] - before[field] for field in moves} == moves
    assert after["ready"]
    assert all(sum(route["latency_counts"]) == route["requests"] for route in after["routes"])


def test_the_manual_and_the_alerts_name_the_metrics_that_there_are(start_service):
    http = start_service("--woocommerce-secret", "secret").http
    http.post("/v1/webhooks/woocommerce", data={"webhook_id": 1})
    http.post("/v1/users/anna/baskets", json={"items": ["a"]})
    http.get("/v1/recommendations")
    families = list(text_string_to_metric_families(http.get("/metrics").text))
    samples = {sample.name for family in families for sample in family.samples}
    assert set(re.findall(r"nextbasket_\w+", (DOCS / "alerts.yml").read_text())) <= samples
    listed = re.findall(r"^\| `(nextbasket_\w+?)(?:_total)?`", (DOCS / "monitoring.md").read_text(), re.MULTILINE)
    assert set(listed) == {family.name for family in families}


def test_an_outage_gives_503_and_ends_by_itself(start_service, redis_url):
    service, basket = start_service("--redis-url", redis_url), {"basket_id": "1", "items": ["a"]}
    http = service.http
    with redis.from_url(redis_url) as server:
        server.config_set("maxmemory", 1)
        try:
            for refused in (http.post("/v1/users/a/baskets", json=basket), httpx.get(f"{service.url}/ready")):
                assert (refusal(refused), refused.headers["retry-after"]) == ((503, None), "1")
            assert http.get("/health").status_code == 200
            status = http.get("/v1/status").json()
            assert status["store_problem"]
            assert status["store_problem_kind"] == "full"
            assert "nextbasket_ready 0.0" in http.get("/metrics").text
        finally:
            server.config_set("maxmemory", 0)
    wait_until(lambda: http.get("/ready").status_code == 200)
    assert http.post("/v1/users/a/baskets", json=basket).status_code == 201
    assert history(http, "/v1/users/a") == {"1": {"a": 1}}


def test_without_a_model_the_service_is_alive_and_says_what_to_do(start_service, tmp_path):
    http = start_service(models=tmp_path).http
    for path in ("/ready", "/v1/users/a/recommendations"):
        assert refusal(http.get(path)) == (503, None)
        assert "nextbasket train" in http.get(path).json()["detail"]
    assert http.get("/v1/model").json() == {"active": None, "versions": [], "damaged": {}}
    assert http.get("/metrics").status_code == 200
