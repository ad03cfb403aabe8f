"""The engine's one public face."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from nextbasket.customers.baskets import Basket
from nextbasket.engine import edits
from nextbasket.engine.accuracy import LiveAccuracy
from nextbasket.engine.adding import Adder
from nextbasket.engine.experiments.answering import ExperimentAnswers
from nextbasket.engine.experiments.live import LiveExperiments
from nextbasket.engine.experiments.managing import ExperimentManager
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.observer import NullObserver, Observer
from nextbasket.engine.reader import Ask, Reader
from nextbasket.engine.results import (
    Added,
    Amended,
    HistoryPage,
    ModelInfo,
    NewBasket,
    NoModelError,
    Readiness,
    SampleUser,
    StoreInfo,
    UserData,
)
from nextbasket.engine.search import ItemSearch
from nextbasket.engine.upgrading import upgrade_store
from nextbasket.engine.webhooks.receiver import Receiver
from nextbasket.engine.writer import Writer
from nextbasket.errors import NextbasketError
from nextbasket.scoring.query import Answer, Query
from nextbasket.shop.item import ItemFacts
from nextbasket.store.errors import StoreErrorKind, StoreUnavailableError
from nextbasket.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class EngineOptions:
    trust_durability: bool = False  # accept a Redis without an append-only file
    start_anyway: bool = False  # open also while Redis is away or refused, or the active model is damaged
    timeout_seconds: float = 2.0  # of one round trip to Redis
    follow: bool = True  # keep up with other workers' writes and the active model, in the background
    poll_seconds: float = 0.5
    accuracy_samples_per_second: float = 5.0  # at most; 0 turns live accuracy off


# For a command that works through the whole store once.
BULK = EngineOptions(timeout_seconds=30, follow=False)
Opening = tuple[str, Path | None, EngineOptions]


class Engine:
    """Callers check ids, sizes and quantities against `limits`.

    Any call may raise StoreUnavailableError, after which it is safe to repeat.
    """

    def __init__(self, redis_url: str, models_dir: Path | None, options: EngineOptions, observer: Observer) -> None:
        self.opening: Opening = redis_url, models_dir, options  # for another process to open its like
        upgrade = partial(upgrade_store, redis_url, options.trust_durability)
        self.store = Store(redis_url, options.timeout_seconds, options.trust_durability, observer.redis_time, upgrade)
        self.live_shop = LiveShop(self.store)
        self.model = LiveModel(models_dir, self.live_shop.shop, observer)
        accuracy = LiveAccuracy(self.model, observer, options.accuracy_samples_per_second)
        self.writer = Writer(self.store, self.model.profiles, self.live_shop)
        self._search = ItemSearch(self.live_shop.shop)
        self._adder = Adder(self.writer, self.model, accuracy)
        self.webhooks = Receiver(self.store, self.writer, self.live_shop, self._adder.report)
        self._reader = Reader(self.store, self.model, self.live_shop, observer)
        live_experiments = LiveExperiments(self.store.experiments)
        self.experiments = ExperimentManager(self.store.experiments, live_experiments, self.writer)
        self._experiment_answers = ExperimentAnswers(live_experiments, self.model, self._reader, self.writer)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        redis_url: str,
        models_dir: Path | None = None,
        options: EngineOptions | None = None,
        observer: Observer | None = None,
    ) -> AsyncIterator[Self]:
        """Raises StoreRefusedError, StoreUnavailableError or BundleError. Having no active model is not an error."""
        options = options or EngineOptions()
        engine = cls(redis_url, models_dir, options, observer or NullObserver())
        tasks = []
        try:
            with suppress(*([NextbasketError] if options.start_anyway else [])):
                await (engine.live_shop.catch_up() if options.follow else engine.store.connect())
            await (engine.model.take_latest_sound() if options.start_anyway else engine.model.refresh())
            if options.follow:
                chores = (engine.live_shop.follow, engine.live_shop.tidy, engine.model.refresh)
                tasks = [asyncio.create_task(_repeat(chore, options.poll_seconds)) for chore in chores]
            yield engine
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await engine.store.close()

    def recommend(self, user_id: str | None, query: Query, *, at_given: bool = False) -> Awaitable[Answer]:
        """`user_id` is None for an anonymous visitor. Raises NoModelError or InvalidInputError.

        With `at_given`, only baskets strictly before `query.at_us` count. Without it, `query.at_us` is the present,
        and every basket counts, even one stamped a little ahead.
        """
        if query.experiment:
            return self._experiment_answers.recommend(user_id, query, at_given)
        return self._reader.asks.submit(Ask(user_id, query, at_given))

    async def recommend_many(self, user_ids: Sequence[str], query: Query, *, at_given: bool = False) -> list[Answer]:
        if query.experiment:
            return await self._experiment_answers.recommend_many(user_ids, query, at_given)
        return await self._reader.answer_all([Ask(user_id, query, at_given) for user_id in user_ids])

    def add(self, user_id: str, basket: NewBasket) -> Awaitable[Added]:
        return self._adder.singles.submit((user_id, basket))

    async def add_many(self, baskets: Sequence[tuple[str, NewBasket]]) -> list[Added]:
        """Takes (user_id, basket) pairs, and gives a result for each, as if they had come one by one."""
        return await self._adder.add(baskets)

    async def amend(self, user_id: str, basket_id: str, basket: NewBasket) -> Amended:
        """Replaces, creates or restores the basket. Without a time, it keeps its own or takes the present."""
        basket_id = await self.webhooks.aliases.basket_id(user_id, basket_id)
        return await self.writer.edit_one(user_id, [basket_id], lambda draft: edits.amend(draft, basket_id, basket))

    async def cancel(self, user_id: str, basket_id: str) -> bool:
        """Returns whether a basket was removed. The id is marked either way, in case its basket is still under way."""
        basket_id = await self.webhooks.aliases.basket_id(user_id, basket_id)
        return await self.writer.edit_one(user_id, [basket_id], lambda draft: draft.cancel(basket_id))

    async def mute(self, user_id: str, item_id: str) -> None:
        """Never suggests this item to this user. Raises InvalidInputError past `MAX_MUTED_ITEMS`."""
        await self.writer.edit_one(user_id, (), lambda draft: edits.mute(draft, item_id))

    async def unmute(self, user_id: str, item_id: str) -> None:
        await self.writer.edit_one(user_id, (), lambda draft: edits.unmute(draft, item_id))

    async def forget(self, user_id: str) -> bool:
        """Removes every trace of the user. Returns whether there was any."""
        return await self.webhooks.people.forget(user_id)

    async def merge(self, guest_id: str, account_id: str) -> int:
        """Moves all that the guest has to the account, and returns the number of the guest's baskets."""
        return await self.webhooks.people.merge(guest_id, account_id)

    async def history(self, user_id: str, limit: int = 100, cursor: str | None = None) -> HistoryPage:
        """Empty for an unknown user. Raises InvalidInputError for a cursor that no page gave."""
        return HistoryPage(*await self.store.users.page(user_id, limit, cursor))

    async def export_user(self, user_id: str) -> UserData:
        """Its lists are empty for an unknown user."""
        (record,) = await self.store.users.read_whole([user_id])
        participations = await self.experiments.participations(record.exposures)
        return UserData(user_id, record.history(), record.cancelled(), list(record.muted), participations)

    async def histories(self) -> AsyncIterator[tuple[str, list[Basket]]]:
        """Each user who has a basket, once, with their baskets in order. Memory holds a few users at a time."""
        async for record in self.store.users.records():
            if baskets := record.history():
                yield record.user_id, baskets

    async def sample_users(self, count: int = 8) -> list[SampleUser]:
        """Users with many baskets, most first."""
        return [SampleUser(*user) for user in await self.store.users.sample(count)]

    async def update_items(self, changes: Sequence[ItemFacts], modified_us: int | None = None) -> None:
        """Raises InvalidInputError. With the source's `modified_us`, facts that were set with a later one are kept."""
        await self.store.items.update(changes, modified_us)
        await self.live_shop.see_items()

    async def remove_item(self, item_id: str) -> None:
        """Removes the item's facts. Baskets that hold it stay as they are."""
        await self.store.items.remove(item_id)
        await self.live_shop.see_items()

    def items(self, item_ids: Sequence[str]) -> list[ItemFacts | None]:
        """What is known of each item, from the shop or from the model's catalogue; None where nothing is."""
        return [self.live_shop.shop.catalogue.get(item_id) for item_id in item_ids]

    async def search_items(self, text: str, limit: int) -> list[ItemFacts]:
        await self.live_shop.see_own_writes()
        return await self._search.find(text, limit)

    async def warm(self, user_ids: Sequence[str]) -> int:
        """Brings these users' profiles up to the active model, and returns how many needed it."""
        return await self._reader.warm(user_ids)

    async def readiness(self) -> Readiness:
        """Asks Redis whether it would take a write. Never raises."""
        store: str | None = None
        kind: StoreErrorKind | None = None
        try:
            await self.store.probe()
            await self.live_shop.see_own_writes()
        except NextbasketError as error:
            store, kind = str(error), error.kind if isinstance(error, StoreUnavailableError) else "refused"
        return Readiness(store, None if self.model.recommender else str(NoModelError()), kind)

    async def model_info(self) -> ModelInfo:
        return await asyncio.to_thread(self.model.info)

    async def store_info(self) -> StoreInfo:
        await self.live_shop.catch_up()
        market = self.live_shop.shop.market
        return StoreInfo(market.users, market.baskets)


async def _repeat(chore: Callable[[], Awaitable[None]], pause_seconds: float) -> None:
    """Outlives any failure, and logs each kind once in a row."""
    failure = None
    while True:
        await asyncio.sleep(pause_seconds)
        try:
            await chore()
            failure = None
        except Exception as error:
            if failure != str(error):
                log.warning("%s", error, exc_info=not isinstance(error, NextbasketError))
            failure = str(error)
