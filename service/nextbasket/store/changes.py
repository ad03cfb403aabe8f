"""Which slots were written lately, in one hash, so that an idle worker sends one command rather than one a shard."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from nextbasket.store import keys
from nextbasket.store.errors import StoreUnavailableError
from nextbasket.store.scripts import Command

Marks = dict[int, bytes]  # by slot, a random value that is new after each write there

_PAUSE_SECONDS = 0.1  # between two markings by one worker, each of which costs a sync to disk


class Changes:
    """Marks are set after the writes and in the background. One can be lost, so a reader only uses them as a hint."""

    def __init__(self, run: Callable[[Sequence[Command]], Awaitable[list[Any]]]) -> None:
        self._run = run
        self._unmarked: set[int] = set()
        self._marking: asyncio.Task[None] | None = None

    async def marks(self) -> Marks:
        (fields,) = await self._run([(keys.SHOP_SLOT, ("HGETALL", keys.CHANGES))])
        return dict(zip(map(int, fields[::2]), fields[1::2], strict=True))

    def mark_soon(self, slots: Iterable[int]) -> None:
        self._unmarked.update(slots)
        if not self._marking or self._marking.done():
            self._marking = asyncio.create_task(self._keep_marking())

    async def close(self) -> None:
        if self._marking:
            self._marking.cancel()
            await asyncio.wait([self._marking])
        if self._unmarked:
            await self._mark()

    async def _keep_marking(self) -> None:
        while self._unmarked:
            await self._mark()
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _mark(self) -> None:
        slots, self._unmarked, mark = self._unmarked, set(), os.urandom(6)
        try:
            with suppress(StoreUnavailableError):
                fields = [word for slot in slots for word in (slot, mark)]
                await self._run([(keys.SHOP_SLOT, ("HSET", keys.CHANGES, *fields))])
                slots = set()
        finally:  # after a failure or a cancellation they are still to be marked
            self._unmarked |= slots
