"""What a peer does for a batch of requests: one trip to Redis, and one run of the recommender."""

import asyncio
import gc
import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Self

import msgspec

from nextbasket.engine.clock import now_us
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.upgrading import upgrade_store
from nextbasket.model.recommender import Recommender
from nextbasket.model.registry import Registry
from nextbasket.scoring.query import Query
from nextbasket.scoring.request import Request
from nextbasket.store.store import Store


class Job:
    """Store-wide counts are loaded once, so a peer is spared following them, as it is spared keys and metrics."""

    def __init__(self, store: Store, recommender: Recommender) -> None:
        self.store, self.recommender = store, recommender

    @classmethod
    async def open(cls, redis_url: str, models: Path) -> Self:
        store = Store(redis_url, 30, False, lambda seconds: None, partial(upgrade_store, redis_url, False))
        registry = Registry(models)
        live_shop = LiveShop(store)
        await live_shop.catch_up()
        bundle = registry.load(str(registry.active()))
        live_shop.shop.adopt(bundle.network.items)
        return cls(store, Recommender(bundle, live_shop.shop))

    async def answers(self, asks: Sequence[str]) -> list[str]:
        """Each ask is a user's id, and perhaps a space and the visit's microseconds. Each answer is JSON."""
        parts = [ask.partition(" ") for ask in asks]
        summaries = await self.store.users.summaries([(user_id, False) for user_id, _, _ in parts])
        requests = [
            Request(user_id, Query(int(at_us or now_us()), exclude=summary.muted), summary.head)
            for (user_id, _, at_us), summary in zip(parts, summaries, strict=True)
        ]
        return [msgspec.json.encode(answer).decode() for answer in self.recommender.recommend(requests)]


@cache
def shared_job() -> asyncio.Task[Job]:
    """The one job of this process, on the store and the models that its variables name."""

    async def load() -> Job:
        job = await Job.open(os.environ["NEXTBASKET_REDIS_URL"], Path(os.environ["NEXTBASKET_MODELS"]))
        gc.freeze()  # as the service does, so that no collection walks the catalogue
        return job

    return asyncio.create_task(load())
