"""Every user's recommendations or history as a file, a batch at a time."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

import polars as pl

from nextbasket.customers.baskets import Basket
from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.jobs.bulk_answers import all_answers, answer_rows
from nextbasket.orders import history_frame, write_table
from nextbasket.scoring.query import Query

_BATCH_ROWS = 50_000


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
    engine: Engine,
    path: Path,
    query: Query,
    *,
    at_given: bool = False,
    processes: int = 0,
    progress: Progress = lambda users: None,
) -> int:
    """As GET answers each user who has a basket: a row an item, or `with_forecast` a row a user. Returns how many."""
    users, known = 0, await engine.webhooks.aliases.resolve(query.exclude)
    query = replace(query, exclude=tuple(known.get(item_id, item_id) for item_id in query.exclude))

    async def frames() -> AsyncIterator[pl.DataFrame]:
        nonlocal users
        parts: list[pl.DataFrame] = []
        async for answers in batches:
            parts.append(answers.rows)
            users += answers.answered
            progress(answers.asked)
            if sum(map(len, parts)) >= _BATCH_ROWS:
                yield pl.concat(parts)
                parts = []
        yield pl.concat([*parts, answer_rows([], query)])

    async with aclosing(all_answers(engine, query, at_given, processes)) as batches:
        await _write(path, frames())
    return users


async def _write(path: Path, frames: AsyncIterator[pl.DataFrame]) -> None:
    """`write_table` blocks, so it runs in a thread and asks the event loop for each frame."""
    loop, abandoned = asyncio.get_running_loop(), asyncio.Event()
    pulling: list[asyncio.Task[pl.DataFrame | None]] = []

    async def next_frame() -> pl.DataFrame | None:
        if abandoned.is_set():  # closed frames would pass for the end, and part of a file for the whole
            raise asyncio.CancelledError
        pulling[:] = [asyncio.ensure_future(anext(frames, None))]
        return await pulling[0]

    def pulled() -> Iterator[pl.DataFrame]:
        while (frame := asyncio.run_coroutine_threadsafe(next_frame(), loop).result()) is not None:
            yield frame

    try:
        await asyncio.to_thread(write_table, path, pulled())
    finally:
        abandoned.set()
        for task in pulling:  # frames cannot be closed while they run
            task.cancel()
        await asyncio.gather(*pulling, return_exceptions=True)
