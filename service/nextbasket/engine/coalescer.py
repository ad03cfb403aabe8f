"""Turns concurrent calls into batches."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_MAX_BATCH = 64
_TURNS_TO_ARRIVE = 3  # of the event loop: to send the last answers, to read the next requests, and to route them
_GATHERING_SECONDS = 0.002  # at most, since other work can make each turn long


class Coalescer(Generic[Item, Result]):
    """A call joins only a batch that has not begun, so it never gets what was read before it came.

    `run` gives each item a result, an exception, or a future for work that must not hold up the next batch.
    """

    def __init__(
        self,
        run: Callable[[list[Item]], Awaitable[Sequence[Result | Exception | asyncio.Future[Result]]]],
        concurrency: int = 1,
    ) -> None:
        self._run, self._batches_to_spare = run, concurrency
        self._loop = asyncio.get_running_loop()
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._gathering = False  # whether a task is about to take the waiting calls
        self._last_size = 0
        self._tasks: set[asyncio.Task[None]] = set()

    def submit(self, item: Item) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = self._loop.create_future()
        self._waiting.append((item, future))
        if self._batches_to_spare and not self._gathering:
            self._batches_to_spare -= 1
            self._gathering = True
            self._tasks.add(task := self._loop.create_task(self._drain()))
            task.add_done_callback(self._tasks.discard)
        return future

    async def _drain(self) -> None:
        try:
            while True:
                await self._let_others_join()
                batch, self._waiting = self._waiting[:_MAX_BATCH], self._waiting[_MAX_BATCH:]
                self._gathering, self._last_size = False, len(batch)
                await self._answer(batch)
                if self._gathering or not self._waiting:
                    return
                self._gathering = True
        finally:
            self._batches_to_spare += 1

    async def _let_others_join(self) -> None:
        """A batch costs as much as several calls, so it waits while calls keep coming. A lone caller never waits."""
        if self._last_size <= 1 and len(self._waiting) == 1:
            return
        deadline, quiet_turns = time.process_time() + _GATHERING_SECONDS, 0
        while quiet_turns < _TURNS_TO_ARRIVE and len(self._waiting) < _MAX_BATCH and time.process_time() < deadline:
            before = len(self._waiting)
            await asyncio.sleep(0)
            quiet_turns = quiet_turns + 1 if len(self._waiting) == before else 0

    async def _answer(self, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._run([item for item, _ in batch])
        except Exception as error:
            results = [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if isinstance(result, asyncio.Future):
                result.add_done_callback(partial(_pass_on, future))
            else:
                _settle(future, result)


async def resolved(replies: Sequence[Result | Exception | asyncio.Future[Result]]) -> list[Result]:
    """For a caller who has run a batch by itself. Raises the first failure."""
    later = iter(await asyncio.gather(*(reply for reply in replies if isinstance(reply, asyncio.Future))))
    results = []
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply
        results.append(next(later) if isinstance(reply, asyncio.Future) else reply)
    return results


def _settle(future: asyncio.Future[Result], result: Result | BaseException) -> None:
    if future.done():  # its caller has gone
        return
    if isinstance(result, BaseException):
        future.set_exception(result)
    else:
        future.set_result(result)


def _pass_on(future: asyncio.Future[Result], source: asyncio.Future[Result]) -> None:
    if source.cancelled():
        future.cancel()
    else:
        _settle(future, source.exception() or source.result())
