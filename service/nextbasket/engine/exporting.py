"""Every user's recommendations or history as a file, a batch at a time."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path

import numpy as np
import polars as pl

from nextbasket.core.baskets import Basket
from nextbasket.core.query import Answer, Query
from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.orders import history_frame, write_table

_BATCH_ROWS = 50_000
_OF_ANSWER = dict.fromkeys(("user_id", "strategy", "source", "model_version"), pl.String)
_OF_ITEM = {"item_id": pl.String, "score": pl.Float64, "name": pl.String, "category": pl.String}
_OF_EXPLANATION = {
    "reason": pl.String,
    "times_bought": pl.Int32,
    "last_bought": pl.String,
    "usual_interval_days": pl.Float64,
    "due": pl.String,
    "usual_quantity": pl.Float64,
}


async def export_history(engine: Engine, path: Path, progress: Progress = lambda users: None) -> int:
    """Returns the number of users."""
    users = 0

    async def frames() -> AsyncIterator[pl.DataFrame]:
        nonlocal users
        batch: list[tuple[str, list[Basket]]] = []
        rows = 0
        async for user_id, baskets in engine.histories():
            batch.append((user_id, baskets))
            users += 1
            progress(1)
            if (rows := rows + sum(len(basket.items) for basket in baskets)) >= _BATCH_ROWS:
                yield history_frame(batch)
                batch, rows = [], 0
        yield history_frame(batch)

    await _write(path, frames())
    return users


async def export_recommendations(
    engine: Engine, path: Path, query: Query, *, at_given: bool = False, progress: Progress = lambda users: None
) -> int:
    """A row for each item recommended to each user who has a basket, as GET answers. Returns the number of users."""
    users = 0
    await engine.recommend(None, query)  # a query that cannot be answered fails here, also in an empty store

    async def frames() -> AsyncIterator[pl.DataFrame]:
        nonlocal users
        parts: list[pl.DataFrame] = []
        async for user_ids in engine.store.users.ids():
            answers = await engine.recommend_many(user_ids, query, at_given=at_given)
            # A user who has only muted items or cancellations is no customer yet.
            doubtful = [answer.user_id for answer in answers if answer.source == "popular" and answer.user_id]
            if without := set(doubtful).difference(await engine.store.users.basket_counts(doubtful)):
                answers = [answer for answer in answers if answer.user_id not in without]
            parts.append(_frame(answers, query.explain))
            users += len(answers)
            progress(len(user_ids))
            if sum(map(len, parts)) >= _BATCH_ROWS:
                yield pl.concat(parts)
                parts = []
                await engine.live_shop.catch_up()
        yield pl.concat([*parts, _frame([], query.explain)])

    await _write(path, frames())
    return users


def _frame(answers: list[Answer], explain: bool) -> pl.DataFrame:
    items = [item for answer in answers for item in answer.items]
    sizes = [len(answer.items) for answer in answers]
    owners = np.repeat(np.arange(len(answers)), sizes)
    user_ids, *about = (column.gather(owners) for column in _columns(answers, _OF_ANSWER))
    ranks = pl.Series("rank", np.arange(len(items)) - owners.searchsorted(owners) + 1, pl.Int32)
    reasons = _columns([item.explanation for item in items], _OF_EXPLANATION) if explain else []
    return pl.DataFrame([user_ids, ranks, *_columns(items, _OF_ITEM), *about, *reasons])


def _columns(objects: Sequence[object], types: Mapping[str, type[pl.DataType]]) -> list[pl.Series]:
    return [pl.Series(name, list(map(attrgetter(name), objects)), kind) for name, kind in types.items()]


async def _write(path: Path, frames: AsyncIterator[pl.DataFrame]) -> None:
    """`write_table` blocks, so it runs in a thread and asks the event loop for each frame."""
    loop, abandoned = asyncio.get_running_loop(), asyncio.Event()

    async def next_frame() -> pl.DataFrame | None:
        if abandoned.is_set():  # closed frames would pass for the end, and part of a file for the whole
            raise asyncio.CancelledError
        return await anext(frames, None)

    def pulled() -> Iterator[pl.DataFrame]:
        while (frame := asyncio.run_coroutine_threadsafe(next_frame(), loop).result()) is not None:
            yield frame

    try:
        await asyncio.to_thread(write_table, path, pulled())
    finally:
        abandoned.set()
