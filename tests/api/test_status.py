import json
import shutil

import pytest

from nextbasket.api.metrics import BOUNDS, Metrics
from nextbasket.api.outputs.status import LiveAccuracy
from nextbasket.api.totals import Snapshots, Totals
from nextbasket.cli.store_options import store_location
from nextbasket.engine import Engine
from nextbasket.model.registry import Registry
from tests.redis_servers import wait_until


@pytest.fixture
def metrics(tmp_path):
    return Metrics(tmp_path)


@pytest.fixture
def two_versions(models_dir, tmp_path):
    """A registry with one active version, and a copy of it named `newer`."""
    registry = Registry(shutil.copytree(models_dir, tmp_path / "models"))
    shutil.copytree(registry.models_dir / registry.active(), registry.models_dir / "newer")
    return registry


def test_recent_latency_forgets_the_past_and_leaves_out_failures(metrics):
    snapshots = Snapshots(metrics)
    for _ in range(100):
        metrics.request("GET", "/a", 200, 0.001)
    metrics.request("GET", "/idle", 200, 0.001)
    for _ in range(6):
        snapshots.take()
    for status, seconds in ((200, 0.9), (503, 0.001), (503, 0.001), (404, 0.001)):
        metrics.request("GET", "/a", status, seconds)
    (route,) = snapshots.recent_traffic(Totals(metrics)).routes
    assert (route.route, route.requests, route.refused, route.failed) == ("/a", 4, 1, 2)
    assert route.success_latency_counts == [int(bound == 1.0) for bound in [*BOUNDS, None]]
    assert route.success_seconds == pytest.approx(0.9)
    assert Totals(metrics).traffic()[0].requests == 104


def test_counting_needs_no_more_room_on_the_disk(metrics, tmp_path):
    sizes = {file: file.stat().st_size for file in tmp_path.iterdir()}
    for route in range(50):
        metrics.request("DELETE", f"/v1/users/{{user_id}}/baskets/{route}", 204, 0.001)
    assert {file: file.stat().st_size for file in tmp_path.iterdir()} == sizes
    assert len(sizes) == 2


def test_each_version_has_its_own_live_accuracy(metrics, two_versions):
    old, new = (two_versions.manifest(version) for version in (two_versions.active(), "newer"))
    metrics.model_changed(new)
    metrics.accuracy(0.25, 0.5)
    metrics.accuracy(0.0, 1.0)
    metrics.model_changed(old)
    totals = Totals(metrics)
    assert totals.accuracy() == {"newer": LiveAccuracy(2, 0.125, 0.75), old.version: LiveAccuracy(0, None, None)}
    assert totals.sum("accuracy_squared_gap_total", version="newer") == 0.25**2 + 1


def test_wrong_paths_are_counted_apart_from_the_consoles_files(http):
    def counted():
        return {route["route"]: route["requests"] for route in http.get("/v1/status").json()["routes"]}

    before = counted()
    for path in ("/", "/v1/user/a/recommendations", "/users/a/recommendations"):
        http.get(path)
    after = counted()
    assert [after[route] - before.get(route, 0) for route in ("/", "other")] == [1, 2]


def test_a_damaged_version_is_marked_and_is_a_problem_once_active(start_service, two_versions, service):
    http, serving = start_service(models=two_versions.models_dir).http, two_versions.active()
    assert http.get("/v1/model").json()["damaged"] == {}
    graph = two_versions.models_dir / "newer" / "blend.onnx"
    whole = graph.read_bytes()
    graph.write_bytes(whole[:100])
    assert "blend.onnx" in http.get("/v1/model").json()["damaged"]["newer"]
    assert http.get("/v1/status").json()["model_problem"] is None

    (two_versions.models_dir / "ACTIVE").write_text(f"{serving}\nnewer\n")
    status = http.get("/v1/status").json()
    assert (status["ready"], status["model_version"]) == (True, serving)
    assert "blend.onnx" in status["model_problem"]

    graph.write_bytes(whole)
    wait_until(lambda: http.get("/v1/status").json()["model_version"] == "newer")
    mended = http.get("/v1/status").json()
    assert (mended["model_problem"], http.get("/v1/model").json()["damaged"]) == (None, {})
    assert mended["instance"] == status["instance"] != service.http.get("/v1/status").json()["instance"]


def test_the_status_advises_a_retrain_when_a_signal_has_changed_since(start_service, two_versions, http):
    file = two_versions.models_dir / two_versions.active() / "manifest.json"
    manifest = json.loads(file.read_text())
    signal = manifest["signals"][0]
    manifest["signal_versions"][signal] = 0
    file.write_text(json.dumps(manifest))
    status = start_service(models=two_versions.models_dir).http.get("/v1/status").json()
    assert (status["ready"], status["model_problem"]) == (True, None)
    assert signal in status["model_advice"]
    assert http.get("/v1/status").json()["model_advice"] is None


def test_the_status_names_the_embedded_stores_folder(service):
    folder = service.log_file.parent / "data"
    assert service.http.get("/v1/status").json()["store"] == {"kind": "embedded", "location": str(folder.resolve())}


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rediss://shop:se@cret@cache:6380/2?ssl_password=secret", "rediss://cache:6380/2"),
        ("unix://:secret@/run/redis.sock?password=secret&db=3", "unix:///run/redis.sock?db=3"),
    ],
)
def test_a_stores_name_holds_no_password(url, shown):
    assert store_location(url, None) == shown


async def test_a_failed_maintenance_shows_in_the_status_and_the_metrics(start_service, redis_url):
    http = start_service("--redis-url", redis_url).http
    assert http.get("/v1/status").json()["maintenance"] is None
    async with Engine.open(redis_url, None) as engine:
        await engine.store.maintenance.take_lease("run")
        await engine.store.maintenance.finish("run", {"backup": "No room."})
    shown, metrics = http.get("/v1/status").json()["maintenance"], http.get("/metrics").text
    assert (shown["state"], shown["failures"]) == ("failed", {"backup": "No room."})
    assert "nextbasket_maintenance_failed 1.0" in metrics
    assert "nextbasket_maintenance_last_success_timestamp_seconds 0.0" in metrics
