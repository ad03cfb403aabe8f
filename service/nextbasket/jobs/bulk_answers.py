"""Every customer's answer to one query as rows of a table, worked out on several cores."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from nextbasket.engine.engine import Engine, Opening
from nextbasket.engine.observer import NullObserver
from nextbasket.engine.processes import other_process, spare_cores
from nextbasket.jobs.customer_rows import customer_rows
from nextbasket.scoring.query import Answer, Query, Recommendation

_USERS_A_PROCESS = 15_000  # about as long to answer as a process takes to start
_MAX_PROCESSES = 7
_BATCHES_A_PROCESS = 3  # so that it never waits while this one is busy
_OF_ANSWER = dict.fromkeys(("user_id", "strategy", "source", "model_version"), pl.String)
_OF_ITEM = {"item_id": pl.String, "score": pl.Float64, "name": pl.String, "category": pl.String}
_OF_EXPLANATION = {
    "reason": pl.String,
    "times_bought": pl.Int32,
    "last_bought": pl.String,
    "usual_interval_days": pl.Float64,
    "due": pl.String,
    "usual_quantity": pl.Float64,
    "interval_source": pl.String,
    "bought_as": pl.String,
    "variant_bought": pl.String,
}


class Answers(NamedTuple):
    asked: int
    answered: int  # the users who have a basket
    rows: pl.DataFrame


_Lane = Callable[[Sequence[str]], Awaitable[Answers]]


def useful_processes(users: int) -> int:
    return min(spare_cores(), users // _USERS_A_PROCESS, _MAX_PROCESSES)


async def all_answers(engine: Engine, query: Query, at_given: bool, processes: int) -> AsyncGenerator[Answers]:
    """In batches, in no set order. `processes` more share the work."""
    running: dict[asyncio.Future[Answers], _Lane] = {}
    free: list[_Lane] = [partial(_answers, engine, query, at_given)] * 2  # one is scored while Redis reads the other
    with ExitStack() as stack:
        try:
            for _ in range(processes):
                other, version = stack.enter_context(other_process()), engine.model.require().version
                elsewhere = partial(other.run, _answers_elsewhere, engine.opening, version, query, at_given)
                running[asyncio.ensure_future(elsewhere([]))] = elsewhere  # it loads while this one does
                free += [elsewhere] * (_BATCHES_A_PROCESS - 1)
            await engine.recommend(None, query)  # a query that cannot be answered fails here, also in an empty store
            async for user_ids in engine.store.users.ids():
                if not free:
                    for done in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                        free.append(running.pop(done))
                        yield done.result()
                lane = free.pop()
                running[asyncio.ensure_future(lane(user_ids))] = lane
            for rest in running:
                yield await rest
        finally:
            for future in running:
                future.cancel()
            await asyncio.gather(*running, return_exceptions=True)


def answer_rows(answers: list[Answer], query: Query) -> pl.DataFrame:
    if query.with_forecast:
        return customer_rows(answers, query).with_columns(_arms(answers, query))
    items = [item for answer in answers for item in answer.items]
    sizes = [len(answer.items) for answer in answers]
    owners = np.repeat(np.arange(len(answers)), sizes)
    user_ids, *about = (column.gather(owners) for column in _columns(answers, _OF_ANSWER))
    ranks = pl.Series("rank", np.arange(len(items)) - owners.searchsorted(owners) + 1, pl.Int32)
    reasons = _reasons(items) if query.explain else []
    arms = (column.gather(owners) for column in _arms(answers, query))
    return pl.DataFrame([user_ids, ranks, *_columns(items, _OF_ITEM), *about, *reasons, *_cards(items), *arms])


def _arms(answers: list[Answer], query: Query) -> list[pl.Series]:
    return _columns(answers, {"arm": pl.String}) if query.experiment else []


def _reasons(items: Sequence[Recommendation]) -> list[pl.Series]:
    explanations = [item.explanation for item in items if item.explanation]
    moved_by = pl.Series("moved_by", [" ".join(each.moved_by) or None for each in explanations], pl.String)
    return [*_columns(explanations, _OF_EXPLANATION), moved_by]


def _cards(items: Sequence[Recommendation]) -> list[pl.Series]:
    """Attributes differ from item to item, so they go in one column, as JSON."""
    attributes = [msgspec.json.encode(item.attributes).decode() if item.attributes else None for item in items]
    return [*_columns(items, {"price": pl.Float64}), pl.Series("attributes", attributes, pl.String)]


def _columns(objects: Sequence[object], types: Mapping[str, type[pl.DataType]]) -> list[pl.Series]:
    return [pl.Series(name, list(map(attrgetter(name), objects)), kind) for name, kind in types.items()]


async def _answers(engine: Engine, query: Query, at_given: bool, user_ids: Sequence[str]) -> Answers:
    await engine.live_shop.keep_up()
    # To be asked about is to count in an experiment, so there only those who get into the file are.
    asked = list(await engine.store.users.basket_counts(user_ids)) if query.experiment else user_ids
    answers = await engine.recommend_many(asked, query, at_given=at_given)
    # A user who has only muted items, cancellations or exposures is no customer yet.
    doubtful = [answer.user_id for answer in answers if answer.source == "popular" and answer.user_id]
    without = set(doubtful).difference(await engine.store.users.basket_counts(doubtful))
    answers = [answer for answer in answers if answer.user_id not in without]
    return Answers(len(user_ids), len(answers), answer_rows(answers, query))


def _answers_elsewhere(
    opening: Opening, version: str, query: Query, at_given: bool, user_ids: Sequence[str]
) -> Answers:
    runner, engine = _own_engine(opening, version)
    return runner.run(_answers(engine, query, at_given, user_ids))


@cache
def _own_engine(opening: Opening, version: str) -> tuple[asyncio.Runner, Engine]:
    """Lasts as long as the process."""

    async def start() -> Engine:
        engine = Engine(*opening, NullObserver())
        await engine.model.refresh(version)
        return engine

    runner = asyncio.Runner()
    return runner, runner.run(start())
