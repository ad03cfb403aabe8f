"""Recommendations: concurrent calls share one read from Redis and one run of the model."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from nextbasket.customers.exposures import arm_in
from nextbasket.customers.pages import ALL_PAGES
from nextbasket.customers.profile import Profile, habits_of
from nextbasket.customers.rewinding import LONG_HISTORY
from nextbasket.customers.statistics import Statistics
from nextbasket.engine.coalescer import Coalescer, resolved
from nextbasket.engine.folding import fold, for_rewinding, statistics_before, statistics_of
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.observer import Observer
from nextbasket.errors import ShopBehindError
from nextbasket.model.recommender import Recommender
from nextbasket.scoring.query import Answer, Query
from nextbasket.scoring.request import Request
from nextbasket.store.errors import StoreUnavailableError
from nextbasket.store.reads import Wanted
from nextbasket.store.records import Record
from nextbasket.store.store import Store
from nextbasket.store.users import Summary, summary_of

_REPLAYS_AT_ONCE = 4
_END_OF_TIME_US = 2**62
_NOBODY = Summary()
_Reply = Answer | Exception | asyncio.Future[Answer]


class Placement(NamedTuple):
    salt: str  # of an experiment
    arm: int


class PlacementError(Exception):
    """The user is in another arm than was asked for, or, with an `arm` of None, not yet in the experiment."""

    def __init__(self, arm: int | None) -> None:
        self.arm = arm


class Ask(NamedTuple):
    user_id: str | None
    query: Query
    at_given: bool
    placement: Placement | None = None  # the arm that the user is assumed to be in; PlacementError if they are not


class Reader:
    def __init__(self, store: Store, model: LiveModel, live_shop: LiveShop, observer: Observer) -> None:
        self._users, self._model, self._live_shop, self._observer = store.users, model, live_shop, observer
        self.asks = Coalescer(self._answer)
        # After a model change, profiles are rebuilt one batch at a time, apart from the reads that need no rebuild.
        self._stale = Coalescer(self._answer_stale)
        self._replays = asyncio.Semaphore(_REPLAYS_AT_ONCE)

    async def answer_all(self, asks: list[Ask]) -> list[Answer]:
        """For a caller who has a batch already, and so needs no future for each answer."""
        return await resolved(await self._answer(asks))

    async def warm(self, user_ids: Sequence[str]) -> int:
        _, rebuilt = await self._rebuild(self._model.require(), list(map(Wanted, user_ids)))
        await self._users.replace_profiles(rebuilt)
        return len(rebuilt)

    async def _answer(self, asks: list[Ask]) -> list[_Reply]:
        recommender = self._model.require()
        wanted = [(user_id, recommender.needs_tail(query)) for user_id, query, _, _ in asks if user_id is not None]
        found = iter(await self._users.summaries(wanted))
        return await self._respond(recommender, asks, [_NOBODY if ask[0] is None else next(found) for ask in asks])

    async def _answer_stale(self, asks: list[Ask]) -> list[_Reply]:
        recommender = self._model.require()
        with_tail = {ask.user_id for ask in asks if recommender.needs_tail(ask.query)}
        user_ids = {ask.user_id for ask in asks if ask.user_id is not None}
        wanted = [Wanted(user_id, pages=ALL_PAGES if user_id in with_tail else ()) for user_id in user_ids]
        records, rebuilt = await self._rebuild(recommender, wanted)
        with suppress(StoreUnavailableError):  # a full Redis still serves reads
            await self._users.replace_profiles(rebuilt)
        summaries: dict[str | None, Summary] = {record.user_id: summary_of(record) for record in records}
        return await self._respond(recommender, asks, [summaries[ask.user_id] for ask in asks])

    async def _respond(self, recommender: Recommender, asks: list[Ask], summaries: list[Summary]) -> list[_Reply]:
        await self._live_shop.see_own_writes()
        replies: dict[int, _Reply] = {}
        requests: dict[int, Request] = {}
        for number, (ask, (last_us, head, tail, muted, exposures)) in enumerate(zip(asks, summaries, strict=True)):
            if ask.placement and (arm := arm_in(exposures, ask.placement.salt)) != ask.placement.arm:
                replies[number] = PlacementError(arm)
            elif head and ask.at_given and ask.query.at_us <= last_us:
                replies[number] = asyncio.ensure_future(self._replay(ask, head))
            elif head and not recommender.is_current(head):
                replies[number] = self._stale.submit(ask)
            else:
                requests[number] = Request(ask.user_id, _personal(ask.query, last_us, muted), head, tail)
        answers = self._score(recommender, list(requests.values()))
        for number, answer in zip(requests, answers, strict=True):
            behind = isinstance(answer, ShopBehindError)
            replies[number] = (
                asyncio.ensure_future(self._after_catching_up(asks[number], requests[number].head))
                if behind
                else answer
            )
        return [replies[number] for number in range(len(asks))]

    async def _after_catching_up(self, ask: Ask, head: bytes | None) -> Answer:
        """Another worker has just stored an item that is new to the shop."""
        await self._live_shop.catch_up()
        return await self._replay(ask, head)

    async def _replay(self, ask: Ask, head: bytes | None) -> Answer:
        """Answers from the history itself; of a long one, from its last baskets where those are enough."""
        assert ask.user_id is not None
        since = ask.query.at_us if ask.at_given else _END_OF_TIME_US, ""
        if head and (habits := habits_of(head)) and habits.baskets > LONG_HISTORY:
            (record,) = await self._users.read([for_rewinding(Wanted(ask.user_id), since)])
            if statistics := statistics_before(record, since):
                with suppress(ShopBehindError):
                    return await self._answer_from(statistics, ask, record.muted)
        async with self._replays:
            (record,) = await self._users.read_whole([ask.user_id])
            baskets = [basket for basket in record.history() if basket.order < since]
            statistics = await fold(baskets)
        self._live_shop.shop.items.register({item_id for basket in baskets for item_id in basket.items})
        return await self._answer_from(statistics, ask, record.muted)

    async def _answer_from(self, statistics: Statistics, ask: Ask, muted: tuple[str, ...]) -> Answer:
        recommender = self._model.require()
        request = Request(ask.user_id, _personal(ask.query, int(statistics.habits.last_us), muted))
        if statistics.habits.baskets:
            ((request.head, request.tail),) = await self._model.profiles([statistics], recommender)
        (answer,) = self._score(recommender, [request])
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _score(self, recommender: Recommender, requests: list[Request]) -> Sequence[Answer | Exception]:
        """A request that fails does not fail the others."""
        if not requests:
            return []
        started = time.perf_counter()
        try:
            answers = recommender.recommend(requests)
        except Exception as error:
            return [self._score(recommender, [request])[0] for request in requests] if requests[1:] else [error]
        self._observer.onnx_time(time.perf_counter() - started)
        fallbacks = [answer for answer in answers if answer.source == "popular" and answer.strategy != "popular"]
        self._observer.answered(len(answers), len(fallbacks))
        return answers

    async def _rebuild(
        self, recommender: Recommender, wanted: Sequence[Wanted]
    ) -> tuple[list[Record], list[tuple[Record, Profile]]]:
        """The users' records with current profiles, and those of the profiles that had to be made."""
        records, stale = await self._users.read(wanted), []
        for number, record in enumerate(records):
            if record.profile is None or recommender.is_current(record.profile.head):
                continue
            while (statistics := await statistics_of(record)) is None:
                (record,) = records[number : number + 1] = await self._users.read_whole([record.user_id])
            if record.profile:
                stale.append((record, statistics))
        profiles = await self._model.profiles([statistics for _, statistics in stale], recommender)
        rebuilt = [(record, profile) for (record, _), profile in zip(stale, profiles, strict=True)]
        for record, profile in rebuilt:
            record.profile = profile
        return records, rebuilt


def _personal(query: Query, last_us: int, muted: tuple[str, ...]) -> Query:
    if muted or query.at_us < last_us:
        return replace(query, at_us=max(query.at_us, last_us), exclude=query.exclude + muted)
    return query
