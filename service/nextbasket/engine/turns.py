"""Lets one task at a time work on a user, within one worker."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress


class Turns:
    def __init__(self) -> None:
        self._taken: dict[str, asyncio.Event] = {}  # by user; set when that turn ends

    def is_taken(self, user_id: str) -> bool:
        return user_id in self._taken

    async def wait_briefly(self, user_ids: Iterable[str], seconds: float) -> None:
        if turns := {self._taken[user_id] for user_id in user_ids if user_id in self._taken}:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    for turn in turns:
                        await turn.wait()

    @contextmanager
    def take(self, user_ids: Collection[str]) -> Iterator[None]:
        """Holds these users' turns, which must all be free."""
        self._taken |= dict.fromkeys(user_ids, ended := asyncio.Event())
        try:
            yield
        finally:
            for user_id in user_ids:
                del self._taken[user_id]
            ended.set()

    @asynccontextmanager
    async def wait_and_take(self, user_id: str) -> AsyncIterator[None]:
        while turn := self._taken.get(user_id):
            await turn.wait()
        with self.take([user_id]):
            yield
