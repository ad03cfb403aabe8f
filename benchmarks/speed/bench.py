"""What every comparison shares: the data, the load, and the rule that contenders take turns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.calls import Call, draw, get
from benchmarks.speed.datasets import Dataset, Name
from benchmarks.speed.load import CONNECTIONS, Load
from benchmarks.speed.processes import BenchmarkError, Server
from benchmarks.speed.service import CHECKED, Service

ROUNDS, ROUND_SECONDS = 3, 2
_WARMING_CALLS = 20

Measure = Callable[[], float]


@dataclass
class Bench:
    datasets: Mapping[Name, Dataset]
    work: Path
    seconds: int | None
    load: Load = field(default_factory=Load)
    samples: dict[str, list[float]] = field(default_factory=dict)  # what lies behind each figure

    @property
    def round_seconds(self) -> int:
        return self.seconds or ROUND_SECONDS

    def in_turn(self, measures: Mapping[str, Measure]) -> list[float]:
        """The median of each measure. They alternate, so that a slow spell of the machine falls on all."""
        for _ in range(ROUNDS):
            for name, measure in measures.items():
                self.samples.setdefault(name, []).append(measure())
        return [median(self.samples[name]) for name in measures]

    def rate(
        self, server: Server, calls: Sequence[Call], connections: int = CONNECTIONS, seconds: int | None = None
    ) -> Measure:
        """Warms the server up, and returns a measure of its requests a second."""
        self.load.one_by_one(server, calls[:_WARMING_CALLS])
        return partial(self.load.rate, server, calls, seconds or self.round_seconds, connections)

    def latency(self, server: Server, calls: Sequence[Call]) -> float:
        """The median in milliseconds, on one connection."""
        return median(self.load.one_by_one(server, calls))

    def get_rate(self, service: Service) -> Measure:
        """Of GETs without parameters. A sample of them is checked first."""
        users = [visit.user_id for visit in draw(service.dataset.baskets)]
        service.check([(user_id, {}) for user_id in users[:CHECKED]])
        return self.rate(service.server, [get(user_id) for user_id in users])

    def storing(self, service: Service, measure: Measure) -> Measure:
        """Adds the check that each request stored a basket, so that none was taken for a retry."""

        def checked() -> float:
            stored, requests = service.stored_baskets(), self.load.requests
            value = measure()
            stored, requests = service.stored_baskets() - stored, self.load.requests - requests
            if stored < requests:  # wrk does not count those in flight when it stops
                raise BenchmarkError(f"{requests:,} writes were answered, and only {stored:,} baskets stored.")
            return value

        return checked
