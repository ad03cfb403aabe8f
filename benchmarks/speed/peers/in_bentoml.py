"""The job as a BentoML service."""

import bentoml

from benchmarks.speed.peers.job import Job


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class NextBasket:
    @bentoml.on_startup
    async def load(self) -> None:
        self._job = await Job.from_environment()

    @bentoml.api
    async def recommend(self, user_id: str, at_us: int | None = None) -> str:
        return (await self._job.answer(user_id, at_us)).decode()
