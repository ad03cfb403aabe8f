"""The metrics of all workers, as `/v1/status` gives them."""

import time
from collections import defaultdict, deque
from itertools import pairwise

from prometheus_client.samples import Sample

from nextbasket.api.metrics import BOUNDS, Metrics
from nextbasket.api.outputs.status import LiveAccuracy, RecentTraffic, RouteTraffic

SNAPSHOT_SECONDS = 10
_RECENT_SECONDS = 60


class Totals:
    """Every series' value at one moment, by its name without `nextbasket_`."""

    def __init__(self, metrics: Metrics) -> None:
        self.moment = time.monotonic()
        self._samples: defaultdict[str, list[Sample]] = defaultdict(list)
        for family in metrics.collect():
            for sample in family.samples:
                self._samples[sample.name.removeprefix("nextbasket_")].append(sample)

    def values(self, name: str, **labels: str) -> list[float]:
        """Of the series that have these labels. A histogram's buckets come in the order of their bounds."""
        return [sample.value for sample in self._samples[name] if labels.items() <= sample.labels.items()]

    def count(self, name: str, **labels: str) -> int:
        return int(sum(self.values(name, **labels)))

    def traffic(self) -> list[RouteTraffic]:
        routes = {(each.labels["method"], each.labels["route"]) for each in self._samples["request_seconds_count"]}
        return [self._route_traffic(method=method, route=route) for method, route in sorted(routes)]

    def accuracy(self) -> dict[str, LiveAccuracy]:
        """By model version."""
        found = {}
        for scored in self._samples["accuracy_baskets_total"]:
            version, baskets = scored.labels["version"], int(scored.value)
            default, frequency = (
                sum(self.values("accuracy_ndcg_total", version=version, strategy=name)) / baskets if baskets else None
                for name in ("default", "frequency")
            )
            found[version] = LiveAccuracy(baskets, default, frequency)
        return found

    def subtract(self, earlier: "Totals") -> None:
        for name, samples in self._samples.items():
            before = {frozenset(each.labels.items()): each.value for each in earlier._samples[name]}
            samples[:] = [
                each._replace(value=each.value - before.get(frozenset(each.labels.items()), 0)) for each in samples
            ]

    def _route_traffic(self, **labels: str) -> RouteTraffic:
        statuses = [each for each in self._samples["requests_total"] if labels.items() <= each.labels.items()]
        return RouteTraffic(
            method=labels["method"],
            route=labels["route"],
            requests=self.count("request_seconds_count", **labels),
            refused=int(sum(each.value for each in statuses if each.labels["status"].startswith("4"))),
            failed=int(sum(each.value for each in statuses if each.labels["status"].startswith("5"))),
            seconds=sum(self.values("request_seconds_sum", **labels)),
            latency_counts=_bucket_counts(self.values("request_seconds_bucket", **labels)),
            success_seconds=sum(self.values("success_seconds_sum", **labels)),
            success_latency_counts=_bucket_counts(self.values("success_seconds_bucket", **labels)),
        )


class Snapshots:
    """The totals of the last minute, of which one is taken every `SNAPSHOT_SECONDS`."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._taken = deque([Totals(metrics)], maxlen=_RECENT_SECONDS // SNAPSHOT_SECONDS)

    def take(self) -> None:
        self._taken.append(Totals(self._metrics))

    def recent_traffic(self) -> RecentTraffic:
        oldest, now = self._taken[0], Totals(self._metrics)
        now.subtract(oldest)
        return RecentTraffic(now.moment - oldest.moment, [route for route in now.traffic() if route.requests])


def _bucket_counts(cumulative: list[float]) -> list[int]:
    return [int(upper - lower) for lower, upper in pairwise([0, *cumulative])] or [0] * (len(BOUNDS) + 1)
