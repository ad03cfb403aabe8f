"""The metrics of all workers, as `/v1/status` gives them."""

import time
from collections import defaultdict, deque
from itertools import pairwise

from nextbasket.api.metrics import BOUNDS, Metrics
from nextbasket.api.outputs.status import LiveAccuracy, RecentTraffic, RouteTraffic

SNAPSHOT_SECONDS = 10
_RECENT_SECONDS = 60

Labels = frozenset[tuple[str, str]]
Series = defaultdict[str, dict[Labels, float]]  # by name without `nextbasket_`; buckets in the order of their bounds


class Totals:
    """Every series' value at one moment."""

    def __init__(self, metrics: Metrics) -> None:
        self.moment = time.monotonic()
        self._series: Series = defaultdict(dict)
        for family in metrics.collect():
            for sample in family.samples:
                self._series[sample.name.removeprefix("nextbasket_")][frozenset(sample.labels.items())] = sample.value

    def sum(self, name: str, **labels: str) -> float:
        """Of the series that have these labels."""
        return sum(value for held, value in self._series[name].items() if held.issuperset(labels.items()))

    def count(self, name: str, **labels: str) -> int:
        return int(self.sum(name, **labels))

    def accuracy(self) -> dict[str, LiveAccuracy]:
        """By model version."""
        found = {}
        for labels, baskets in self._series["accuracy_baskets_total"].items():
            version = dict(labels)["version"]
            default, frequency = (
                self.sum("accuracy_ndcg_total", version=version, strategy=name) / baskets if baskets else None
                for name in ("default", "frequency")
            )
            found[version] = LiveAccuracy(int(baskets), default, frequency)
        return found

    def traffic(self, since: "Totals | None" = None) -> list[RouteTraffic]:
        """Of each route that was called."""
        routes: defaultdict[tuple[str, str], Series] = defaultdict(lambda: defaultdict(dict))
        for name, series in self._series.items():
            earlier = since._series[name] if since else {}
            for labels, value in series.items():
                if "route" in (named := dict(labels)):
                    routes[named["method"], named["route"]][name][labels] = value - earlier.get(labels, 0)
        traffic = [_route_traffic(method, route, routes[method, route]) for method, route in sorted(routes)]
        return [route for route in traffic if route.requests]


class Snapshots:
    """The totals of the last minute, of which one is taken every `SNAPSHOT_SECONDS`."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._taken = deque([Totals(metrics)], maxlen=_RECENT_SECONDS // SNAPSHOT_SECONDS)

    def take(self) -> None:
        self._taken.append(Totals(self._metrics))

    def recent_traffic(self, now: Totals) -> RecentTraffic:
        oldest = self._taken[0]
        return RecentTraffic(now.moment - oldest.moment, now.traffic(since=oldest))


def _route_traffic(method: str, route: str, series: Series) -> RouteTraffic:
    by_status = {int(dict(labels)["status"]): int(count) for labels, count in series["requests_total"].items()}
    return RouteTraffic(
        method=method,
        route=route,
        requests=int(sum(series["request_seconds_count"].values())),
        refused=sum(count for status, count in by_status.items() if 400 <= status < 500),
        failed=sum(count for status, count in by_status.items() if status >= 500),
        seconds=sum(series["request_seconds_sum"].values()),
        latency_counts=_bucket_counts(series["request_seconds_bucket"]),
        success_seconds=sum(series["success_seconds_sum"].values()),
        success_latency_counts=_bucket_counts(series["success_seconds_bucket"]),
    )


def _bucket_counts(cumulative: dict[Labels, float]) -> list[int]:
    return [int(upper - lower) for lower, upper in pairwise([0, *cumulative.values()])] or [0] * (len(BOUNDS) + 1)
