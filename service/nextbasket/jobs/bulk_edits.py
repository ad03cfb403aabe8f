"""Runs the edits of an import or a restore, for many users at a time."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

from nextbasket.customers.baskets import Basket
from nextbasket.engine.engine import Engine
from nextbasket.engine.submissions import Change, Submission, Submitted, submit
from nextbasket.engine.writer import Writer
from nextbasket.store.keys import shard_of

Result = TypeVar("Result")
_BATCH_LINES = 3_000
_COMPACT_LINES = 1_000_000


async def edit_in_bulk(
    engine: Engine,
    submissions: Iterable[Submission],
    change: Change[Result],
    done: Callable[[list[Submission], Submitted[Result]], object],
    *,
    processes: int = 0,
    ignored_marks: Collection[bytes] = (),
) -> None:
    """Runs `change` on each user's whole record, tells `done` of each batch that landed, and leaves the logs empty."""
    batches, ledger, lines, compact_at = _batches(submissions), engine.store.ledger, 0, _COMPACT_LINES

    async def work(writer: Writer) -> None:
        nonlocal lines, compact_at
        for size, batch in batches:
            done(batch, await submit(writer, batch, change, ignored_marks=ignored_marks))
            if (lines := lines + size) > compact_at:
                compact_at = 3 * lines  # compaction rewrites whole tables, so at a fixed pace it would be quadratic
                await ledger.trim(await ledger.compact())

    with engine.model.profiler(elsewhere=processes > 0) as profiler:
        # One batch is folded while Redis stores another, and while the other process has one in hand and one waiting.
        writer = Writer(engine.store, profiler, engine.live_shop)
        tasks = [asyncio.create_task(work(writer)) for _ in range(2 + 2 * processes)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
    await ledger.trim(await ledger.compact())


def _batches(submissions: Iterable[Submission]) -> Iterator[tuple[int, list[Submission]]]:
    """Users of one shard, who can share a script and a log entry, with the number of their lines."""
    waiting: defaultdict[int, list[Submission]] = defaultdict(list)
    sizes: defaultdict[int, int] = defaultdict(int)
    for submission in submissions:
        shard = shard_of(submission.user_id).number
        waiting[shard].append(submission)
        sizes[shard] += 1 + sum(len(entry.items) for entry in submission.entries if isinstance(entry, Basket))
        if sizes[shard] >= _BATCH_LINES:
            yield sizes.pop(shard), waiting.pop(shard)
    yield from ((sizes[shard], batch) for shard, batch in waiting.items())
