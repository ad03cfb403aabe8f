"""What a peer does for a request: one read of the profile from Redis, and the recommender on that request alone."""

import os
from functools import partial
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

    def __init__(self, store: Store, live_shop: LiveShop, recommender: Recommender) -> None:
        self.store, self.shop, self.recommender = store, live_shop.shop, recommender

    @classmethod
    async def open(cls, redis_url: str, models: Path) -> Self:
        store = Store(redis_url, 30, False, lambda seconds: None, partial(upgrade_store, redis_url, False))
        registry = Registry(models)
        live_shop = LiveShop(store)
        await live_shop.catch_up()
        bundle = registry.load(str(registry.active()))
        live_shop.shop.adopt(bundle.network.items)
        return cls(store, live_shop, Recommender(bundle, live_shop.shop))

    @classmethod
    async def from_environment(cls) -> Self:
        return await cls.open(os.environ["NEXTBASKET_REDIS_URL"], Path(os.environ["NEXTBASKET_MODELS"]))

    async def answer(self, user_id: str, at_us: int | None) -> bytes:
        """The answer as JSON."""
        ((_, head, _, muted),) = await self.store.users.summaries([(user_id, False)])
        (answer,) = self.recommender.recommend([Request(user_id, Query(at_us or now_us(), exclude=muted), head)])
        return msgspec.json.encode(answer)
