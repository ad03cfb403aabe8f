"""The job as a BentoML service, with a route for each largest batch. BentoML learns by itself how long to wait."""

from typing import Any

import bentoml

from benchmarks.speed.peers import BATCH_SIZES
from benchmarks.speed.peers.job import shared_job


class _Routes:
    @bentoml.on_startup
    async def load(self) -> None:
        self.job = await shared_job()


def _route(size: int) -> Any:
    async def recommend(self: _Routes, asks: list[str]) -> list[str]:
        return await self.job.answers(asks)

    name = recommend.__name__ = f"batch_{size}"
    return bentoml.api(recommend, name=name, batchable=size > 1, max_batch_size=max(size, 2))


_routes = {f"batch_{size}": _route(size) for size in (1, *BATCH_SIZES)}
_quiet_service = bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
NextBasket = _quiet_service(type("NextBasket", (_Routes,), _routes))
