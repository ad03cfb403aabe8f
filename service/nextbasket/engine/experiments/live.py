"""A worker's copy of the experiments that its callers name. A worker whose callers name none reads none."""

import time

from nextbasket.engine.coalescer import Coalescer
from nextbasket.experiments.experiment import Experiment
from nextbasket.store.experiments import Experiments

FRESH_SECONDS = 0.5  # the longest that a worker goes by its copy


class LiveExperiments:
    def __init__(self, stored: Experiments) -> None:
        self._stored = stored
        self._copies: dict[str, tuple[Experiment, float]] = {}  # by name, each with the time until which it holds
        self._reads = Coalescer(self._read)

    async def get(self, name: str) -> Experiment | None:
        """An unknown name is always looked up, so a new experiment works on every worker at once."""
        experiment, fresh_until = self._copies.get(name, (None, 0.0))
        return experiment if time.monotonic() < fresh_until else await self._reads.submit(name)

    def drop(self, name: str) -> None:
        self._copies.pop(name, None)

    async def _read(self, names: list[str]) -> list[Experiment | None]:
        fresh_until, distinct = time.monotonic() + FRESH_SECONDS, list(set(names))
        found = dict(zip(distinct, await self._stored.find(distinct), strict=True))
        for name, experiment in found.items():
            if experiment:
                self._copies[name] = experiment, fresh_until
            else:
                self.drop(name)
        return [found[name] for name in names]
