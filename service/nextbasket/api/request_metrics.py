"""The three published metrics of requests, worked out at a scrape from the one histogram that a request adds to."""

from collections import defaultdict
from collections.abc import Iterable

from prometheus_client import Metric
from prometheus_client.samples import Sample

RESPONSES = "response_seconds"  # by method, route and status


def request_metrics(responses: Metric) -> list[Metric]:
    requests = Metric("nextbasket_requests", "Requests answered.", "counter")
    for sample in responses.samples:
        if sample.name.endswith("_count"):
            requests.add_sample(f"{requests.name}_total", sample.labels, sample.value)
    succeeded = [sample for sample in responses.samples if int(sample.labels["status"]) < 400]
    return [
        requests,
        _over_statuses("nextbasket_request_seconds", "Time to answer a request.", responses.samples),
        _over_statuses("nextbasket_success_seconds", "Time to answer a request that succeeded.", succeeded),
    ]


def _over_statuses(name: str, meaning: str, samples: Iterable[Sample]) -> Metric:
    sums: defaultdict[tuple[str, tuple[tuple[str, str], ...]], float] = defaultdict(float)
    for sample in samples:
        suffix = sample.name.rpartition("_")[2]  # bucket, sum or count
        sums[suffix, tuple(label for label in sample.labels.items() if label[0] != "status")] += sample.value
    histogram = Metric(name, meaning, "histogram")
    for (suffix, labels), value in sums.items():
        histogram.add_sample(f"{name}_{suffix}", dict(labels), value)
    return histogram
