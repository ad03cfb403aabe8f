"""What the service counts, and how Prometheus is told. No label holds a user's or an item's id."""

import os
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from prometheus_client import Counter, Histogram, Metric, generate_latest, values
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from nextbasket.api.request_metrics import RESPONSES, request_metrics
from nextbasket.api.service_state import ServiceState
from nextbasket.model.manifest import Manifest

BOUNDS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0]  # seconds
_FILE_BYTES = 2**20  # room for the series of every route and status


def counter(name: str, meaning: str, *labels: str) -> Counter:
    """Make it after the worker's `Metrics`, which says where counts are kept."""
    return Counter(name, meaning, labels, namespace="nextbasket", registry=None)


def _histogram(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(name, meaning, labels, namespace="nextbasket", registry=None, buckets=BOUNDS)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"nextbasket_{name}", meaning, value)


class Metrics:
    """The engine's observer, and the gateway's. A dead worker's files stay in `folder`, so that no sum ever falls."""

    def __init__(self, folder: Path) -> None:
        # The library would make these files sparse, and on a full disk a new series would then kill the worker.
        for kind in ("counter", "histogram"):
            with (folder / f"{kind}_{os.getpid()}.db").open("ab") as file:
                file.write(bytes(_FILE_BYTES))
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
        values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]  # it chose once, when imported
        self._collector = MultiProcessCollector(None)  # type: ignore[no-untyped-call]
        self.manifest: Manifest | None = None
        # Looking up a series by its labels costs more than adding to it.
        self._responses = cache(_histogram(RESPONSES, "Time to answer a request.", "method", "route", "status").labels)
        self._redis = _histogram("redis_seconds", "Time of one round trip to Redis.")
        self._onnx = _histogram("onnx_seconds", "Time of one call of the model.")
        self._answers = cache(counter("answers", "Lists of recommendations, by their model.", "version").labels)
        self._fallbacks = counter("fallbacks", "Lists of recommendations whose source was `popular`.")
        self._stored = counter("stored_lines", "Lines of the baskets stored.")
        self._unknown = counter("unknown_lines", "Stored lines whose item the active model never saw.")
        self._scored = counter("accuracy_baskets", "Arriving baskets scored against their prediction.", "version")
        self._ndcg = counter("accuracy_ndcg", "The summed NDCG@10 of those baskets.", "version", "strategy")
        self._squared_gaps = counter("accuracy_squared_gap", "Summed squares of the two NDCGs' difference.", "version")

    @property
    def version(self) -> str | None:
        return self.manifest.version if self.manifest else None

    def request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._responses(method, route, status).observe(seconds)

    def redis_time(self, seconds: float) -> None:
        self._redis.observe(seconds)

    def onnx_time(self, seconds: float) -> None:
        self._onnx.observe(seconds)

    def items_stored(self, total: int, unknown: int) -> None:
        self._stored.inc(total)
        self._unknown.inc(unknown)

    def answered(self, total: int, fallbacks: int) -> None:
        self._answers(self.version).inc(total)
        if fallbacks:
            self._fallbacks.inc(fallbacks)

    def accuracy(self, default: float, frequency: float) -> None:
        self._add_accuracy(1, default, frequency)

    def model_changed(self, manifest: Manifest) -> None:
        """Starts the version's series at zero: Prometheus's `increase` does not count a series' first value."""
        self.manifest = manifest
        self.answered(0, 0)
        self._add_accuracy(0, 0, 0)

    def _add_accuracy(self, baskets: int, default: float, frequency: float) -> None:
        self._scored.labels(self.version).inc(baskets)
        self._ndcg.labels(self.version, "default").inc(default)
        self._ndcg.labels(self.version, "frequency").inc(frequency)
        self._squared_gaps.labels(self.version).inc((default - frequency) ** 2)

    def collect(self) -> Iterator[Metric]:
        """The counters and histograms, summed over the service's workers."""
        for family in self._collector.collect():  # type: ignore[no-untyped-call]
            yield from request_metrics(family) if family.name == f"nextbasket_{RESPONSES}" else [family]

    def exposition(self, state: ServiceState) -> bytes:
        return generate_latest(_Scrape([*self.collect(), *self._gauges(state)]))

    def _gauges(self, state: ServiceState) -> Iterator[Metric]:
        yield _gauge("ready", "1 when Redis takes writes and a model is active.", state.readiness.ready)
        if state.store:
            yield _gauge("users", "Users with a basket in the store.", state.store.users)
            yield _gauge("baskets", "Baskets in the store.", state.store.baskets)
            run = state.maintenance
            succeeded = run.last_success_at.timestamp() if run and run.last_success_at else 0
            failed = bool(run and (run.failures or run.state == "interrupted"))
            yield _gauge("maintenance_last_success_timestamp_seconds", "When `maintain` last succeeded.", succeeded)
            yield _gauge("maintenance_failed", "1 when the last `maintain` failed or was interrupted.", failed)
        if self.manifest:
            model = GaugeMetricFamily("nextbasket_model_info", "The active model.", labels=["version"])
            model.add_metric([self.manifest.version], 1)
            yield model
            age = time.time() - self.manifest.created.timestamp()
            yield _gauge("model_age_seconds", "Time since the active model was trained.", age)


class _Scrape(Collector):
    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> list[Metric]:
        return self._families
