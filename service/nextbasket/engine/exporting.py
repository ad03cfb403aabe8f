"""Every user's recommendations or history as a file, a batch at a time."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from nextbasket.core.baskets import Basket
from nextbasket.core.query import Answer, Query, Recommendation
from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.orders import history_frame, write_table

_BATCH_ROWS = 50_000
_COLUMNS = {
    "user_id": pl.String,
    "rank": pl.Int32,
    "item_id": pl.String,
    "score": pl.Float64,
    "name": pl.String,
    "category": pl.String,
    "strategy": pl.String,
    "source": pl.String,
    "model_version": pl.String,
}
_REASON_COLUMNS = {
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
    schema = _COLUMNS | (_REASON_COLUMNS if query.explain else {})
    await engine.recommend(None, query)  # a query that cannot be answered fails here, also in an empty store

    async def frames() -> AsyncIterator[pl.DataFrame]:
        nonlocal users
        rows: list[tuple[Any, ...]] = []
        async for user_ids in engine.store.users.ids():
            buyers = await engine.store.users.basket_counts(user_ids)
            for answer in await asyncio.gather(*(engine.recommend(user, query, at_given=at_given) for user in buyers)):
                rows += [_row(answer, rank, item) for rank, item in enumerate(answer.items, 1)]
            users += len(buyers)
            progress(len(user_ids))
            if len(rows) >= _BATCH_ROWS:
                yield pl.DataFrame(rows, schema, orient="row")
                rows = []
                await engine.live_shop.catch_up()
        yield pl.DataFrame(rows, schema, orient="row")

    await _write(path, frames())
    return users


def _row(answer: Answer, rank: int, item: Recommendation) -> tuple[Any, ...]:
    row = answer.user_id, rank, item.item_id, item.score, item.name, item.category
    reasons = [getattr(item.explanation, name) for name in _REASON_COLUMNS] if item.explanation else ()
    return *row, answer.strategy, answer.source, answer.model_version, *reasons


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
