"""Shares a job over all of a store's users among several cores."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, TypeVar

from nextbasket.engine.engine import Engine, Opening
from nextbasket.engine.observer import NullObserver
from nextbasket.engine.processes import other_process, spare_cores

Result = TypeVar("Result")
Job = Callable[[Engine, Sequence[str]], Coroutine[Any, Any, Result]]  # takes users' ids; it and its result must pickle
_Runner = Callable[[Sequence[str]], Awaitable[Result]]

_USERS_A_PROCESS = 15_000  # about as long to answer as a process takes to start
_MAX_PROCESSES = 7
_BATCHES_HERE = 2  # one is worked on while Redis reads the other
_BATCHES_A_PROCESS = 3  # so that it never waits while this one is busy


def useful_processes(users: int) -> int:
    return min(spare_cores(), users // _USERS_A_PROCESS, _MAX_PROCESSES)


async def for_all_users(engine: Engine, job: Job[Result], processes: int) -> AsyncGenerator[Result]:
    """The result of each batch of users, in no set order. `processes` more share the work, with this one's model.

    Each process first runs the job for no users, in which it can load what it needs, or fail early.
    """
    running: dict[asyncio.Future[Result], _Runner[Result]] = {}
    free: list[_Runner[Result]] = [partial(job, engine)] * _BATCHES_HERE
    version = engine.model.recommender.version if engine.model.recommender else None
    with ExitStack() as stack:
        try:
            for _ in range(processes):
                other = stack.enter_context(other_process())
                elsewhere: _Runner[Result] = partial(other.run, _run_elsewhere, engine.opening, version, job)
                running[asyncio.ensure_future(elsewhere([]))] = elsewhere
                free += [elsewhere] * (_BATCHES_A_PROCESS - 1)
            await job(engine, [])
            async for user_ids in engine.store.users.ids():
                if not free:
                    for done in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                        free.append(running.pop(done))
                        yield done.result()
                runner = free.pop()
                running[asyncio.ensure_future(runner(user_ids))] = runner
            for rest in running:
                yield await rest
        finally:
            for future in running:
                future.cancel()
            await asyncio.gather(*running, return_exceptions=True)


def _run_elsewhere(opening: Opening, version: str | None, job: Job[Any], user_ids: Sequence[str]) -> Any:
    loop, engine = _own_engine(opening, version)
    return loop.run(job(engine, user_ids))


@cache
def _own_engine(opening: Opening, version: str | None) -> tuple[asyncio.Runner, Engine]:
    """Lasts as long as the process."""

    async def start() -> Engine:
        engine = Engine(*opening, NullObserver())
        if version:
            await engine.model.refresh(version)
        return engine

    loop = asyncio.Runner()
    return loop, loop.run(start())
