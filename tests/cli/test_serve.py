import os
import signal
import subprocess
import sys
from importlib.metadata import version

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.answers import history
from tests.redis_servers import wait_until
from tests.servers import COMMAND, FULL_KEY, clean_environment


def run(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=60)


def test_help_loads_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "serve" in result.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "redis", "fastapi", "pydantic", "torch", "onnxruntime"}


def test_the_version_is_the_packages():
    assert run("--version").stdout == f"nextbasket {version('nextbasket')}\n"


def test_made_keys_differ_and_work_side_by_side(start_service):
    old, new = (run("key").stdout.strip() for _ in range(2))
    assert old != new
    service = start_service("--log-reads", NEXTBASKET_API_KEY=f"{old} {new}")
    for key, status in ((old, 200), (new, 200), (FULL_KEY, 401)):
        assert service.http.get("/v1/users/a", headers={"Authorization": f"Bearer {key}"}).status_code == status
    service.stop()
    assert [line["status"] for line in service.log() if "status" in line] == [200, 200, 401]


def test_what_stops_a_start_is_told_in_one_line(service, models_dir, tmp_path):
    for options, cause in (
        (["--host", "0.0.0.0", "--redis-url", f"unix://{tmp_path}/none"], "nextbasket key"),
        (["--port", httpx.URL(service.url).port], "--port"),
        (["--redis-url", f"unix://{tmp_path}/none", "--workers", 2], "Redis"),
    ):
        result = run("serve", "--port", 0, "--models", models_dir, "--data-dir", tmp_path, *options)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert cause in result.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_request_under_way_and_the_basket_outlives_it(start_service, tmp_path, workers):
    service = start_service("--workers", workers, folder=tmp_path)
    status, _ = service.post_across_sigterm("/v1/users/a/baskets", {"basket_id": "1", "items": ["a"]})
    assert (status, service.process.wait(30)) == (201, 0)
    assert history(start_service(folder=tmp_path).http, "/v1/users/a") == {"1": {"a": 1}}


def test_metrics_cover_every_worker_and_outlive_one(start_service, redis_url):
    service = start_service("--workers", 2, "--redis-url", redis_url)
    service.http.headers["Connection"] = "close"

    def counted():
        families = text_string_to_metric_families(service.http.get("/metrics").text)
        (requests,) = (family for family in families if family.name == "nextbasket_requests")
        return sum(sample.value for sample in requests.samples if sample.labels["route"] == "/health")

    workers = service.worker_pids()
    for paused in workers:  # so that the other one must answer
        os.kill(paused, signal.SIGSTOP)
        try:
            assert all(service.http.get("/health").is_success for _ in range(5))
            counted()
        finally:
            os.kill(paused, signal.SIGCONT)
    assert counted() == 10
    os.kill(workers[0], signal.SIGKILL)
    wait_until(lambda: len(set(service.worker_pids()) - set(workers)) == 1)
    assert counted() == 10

    service.process.kill()
    wait_until(service.refuses_connections)
