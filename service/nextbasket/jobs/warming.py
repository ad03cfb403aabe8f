"""Brings every profile up to the active model."""

from collections.abc import Sequence
from contextlib import aclosing
from typing import NamedTuple

from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.jobs.sharing import for_all_users


class _Warmed(NamedTuple):
    users: int
    rebuilt: int


async def warm_store(engine: Engine, *, processes: int = 0, progress: Progress = lambda users: None) -> int:
    """Returns how many profiles needed it. Raises NoModelError."""
    rebuilt = 0
    async with aclosing(for_all_users(engine, _warm, processes)) as batches:
        async for batch in batches:
            rebuilt += batch.rebuilt
            progress(batch.users)
    return rebuilt


async def _warm(engine: Engine, user_ids: Sequence[str]) -> _Warmed:
    return _Warmed(len(user_ids), await engine.warm(user_ids))
