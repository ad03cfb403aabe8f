"""What the service counts, and how Prometheus is told. No label holds a user's or an item's id."""

import time
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from nextbasket.api.outputs.status import LiveAccuracy, RouteTraffic
from nextbasket.api.tally import Key, Tally, Totals
from nextbasket.engine import StoreInfo
from nextbasket.model.manifest import Manifest

BOUNDS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0]  # seconds
_WIDTH = len(BOUNDS) + 2  # a histogram's row: a count for each bound, one for above them all, and the summed seconds

# name: its help, and its labels
_COUNTERS = {
    "requests": ("Requests answered.", ("method", "route", "status")),
    "answers": ("Lists of recommendations, by the model that made them.", ("version",)),
    "fallbacks": ("Lists of recommendations whose source was `popular`.", ()),
    "stored_lines": ("Lines of the baskets stored.", ()),
    "unknown_lines": ("Stored lines whose item the active model never saw.", ()),
    "accuracy_baskets": ("Arriving baskets scored against what would have been recommended just before.", ()),
    "accuracy_ndcg": ("The summed NDCG@10 of those baskets.", ("strategy",)),
}
_HISTOGRAMS = {
    "request_seconds": ("Time to answer a request.", ("method", "route")),
    "redis_seconds": ("Time of one round trip to Redis.", ()),
    "onnx_seconds": ("Time of one call of the model.", ()),
}


class Metrics:
    """The engine's observer, and the gateway's."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.manifest: Manifest | None = None
        self._request_rows: dict[tuple[str, str, int], tuple[list[float], list[float]]] = {}
        self._redis, self._onnx = tally.row(("redis_seconds",), _WIDTH), tally.row(("onnx_seconds",), _WIDTH)
        self._answers, self._fallbacks = [0.0], tally.row(("fallbacks",))
        self._stored, self._unknown = tally.row(("stored_lines",)), tally.row(("unknown_lines",))
        self._scored = tally.row(("accuracy_baskets",))
        self._ndcg = [tally.row(("accuracy_ndcg", strategy)) for strategy in ("default", "frequency")]

    def request(self, method: str, route: str, status: int, seconds: float) -> None:
        if not (rows := self._request_rows.get((method, route, status))):
            rows = self._request_rows[method, route, status] = (
                self.tally.row(("requests", method, route, str(status))),
                self.tally.row(("request_seconds", method, route), _WIDTH),
            )
        rows[0][0] += 1
        _observe(rows[1], seconds)

    def redis_time(self, seconds: float) -> None:
        _observe(self._redis, seconds)

    def onnx_time(self, seconds: float) -> None:
        _observe(self._onnx, seconds)

    def items_stored(self, total: int, unknown: int) -> None:
        self._stored[0] += total
        self._unknown[0] += unknown

    def answered(self, total: int, fallbacks: int) -> None:
        self._answers[0] += total
        self._fallbacks[0] += fallbacks

    def accuracy(self, default: float, frequency: float) -> None:
        self._scored[0] += 1
        self._ndcg[0][0] += default
        self._ndcg[1][0] += frequency

    def model_changed(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self._answers = self.tally.row(("answers", manifest.version))

    def exposition(self, ready: bool, store: StoreInfo | None) -> bytes:
        return generate_latest(_Scrape([*_families(self.tally.total()), *self._gauges(ready, store)]))

    def _gauges(self, ready: bool, store: StoreInfo | None) -> Iterator[Metric]:
        yield GaugeMetricFamily("nextbasket_ready", "1 when Redis takes writes and a model is active.", ready)
        if store:
            yield GaugeMetricFamily("nextbasket_users", "Users with a basket in the store.", store.users)
            yield GaugeMetricFamily("nextbasket_baskets", "Baskets in the store.", store.baskets)
        if self.manifest:
            model = GaugeMetricFamily("nextbasket_model_info", "The active model.", labels=["version"])
            model.add_metric([self.manifest.version], 1)
            yield model
            age = time.time() - self.manifest.created.timestamp()
            yield GaugeMetricFamily("nextbasket_model_age_seconds", "Time since the active model was trained.", age)


def count(totals: Totals, name: str) -> int:
    return int(sum(row[0] for _, row in totals.rows(name)))


def traffic(totals: Totals) -> list[RouteTraffic]:
    routes: dict[Key, RouteTraffic] = {}
    for (method, route), (*counts, seconds) in totals.rows("request_seconds"):
        routes[method, route] = RouteTraffic(method, route, int(sum(counts)), 0, 0, seconds, list(map(int, counts)))
    for (method, route, status), (requests,) in totals.rows("requests"):
        routes[method, route].refused += int(requests) * status.startswith("4")
        routes[method, route].failed += int(requests) * status.startswith("5")
    return list(routes.values())


def live_accuracy(totals: Totals) -> LiveAccuracy:
    baskets = count(totals, "accuracy_baskets")
    means = {strategy: ndcg / baskets if baskets else None for (strategy,), (ndcg,) in totals.rows("accuracy_ndcg")}
    return LiveAccuracy(baskets, means["default"], means["frequency"])


def _observe(row: list[float], seconds: float) -> None:
    row[bisect_left(BOUNDS, seconds)] += 1
    row[-1] += seconds


def _families(totals: Totals) -> Iterator[Metric]:
    for name, (meaning, labels) in _COUNTERS.items():
        counter = CounterMetricFamily(f"nextbasket_{name}", meaning, labels=labels)
        for values, (amount,) in totals.rows(name):
            counter.add_metric(values, amount)
        yield counter
    for name, (meaning, labels) in _HISTOGRAMS.items():
        histogram = HistogramMetricFamily(f"nextbasket_{name}", meaning, labels=labels)
        for values, (*counts, seconds) in totals.rows(name):
            buckets = zip([*map(str, BOUNDS), "+Inf"], accumulate(counts), strict=True)
            histogram.add_metric(values, list(buckets), seconds)
        yield histogram


class _Scrape(Collector):
    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> list[Metric]:
        return self._families
