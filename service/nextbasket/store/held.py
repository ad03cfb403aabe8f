"""Lists that expire by themselves, and that no backup holds. Each can be found and read only with its name in hand."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from nextbasket.store.departures import SALT_BYTES, masked
from nextbasket.store.keys import shard_of
from nextbasket.store.link_types import digest
from nextbasket.store.router import Router
from nextbasket.store.scripts import Script

HELD_SECONDS = 2 * 86_400  # a delivery can be a day late, and is then tried again for four hours
_LOCK_SECONDS, _LOCK_POLL_SECONDS = 20, 0.02

_APPEND = Script("""
for at = 2, #ARGV do redis.call('RPUSH', KEYS[1], ARGV[at]) end
redis.call('EXPIRE', KEYS[1], ARGV[1], 'NX')
""")
_UNLOCK = Script("if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('UNLINK', KEYS[1]) end")


class HeldLists:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def append(self, name: str, values: Sequence[bytes]) -> None:
        """A list lasts for `HELD_SECONDS` from its first value."""
        (slot, key), salt_of = _place(name), [os.urandom(SALT_BYTES) for _ in values]
        hidden = [salt + masked(value, salt, name) for salt, value in zip(salt_of, values, strict=True)]
        await self._router.write([_APPEND(slot, [key], [HELD_SECONDS, *hidden])])

    async def read(self, name: str) -> list[bytes]:
        slot, key = _place(name)
        hidden = await self._router.one((slot, ("LRANGE", key, 0, -1)))
        return [masked(each[SALT_BYTES:], each[:SALT_BYTES], name) for each in hidden]

    async def delete(self, name: str) -> None:
        slot, key = _place(name)
        await self._router.write([(slot, ("DEL", key))])  # a DEL makes the embedded server rewrite its file

    @asynccontextmanager
    async def locked(self, name: str) -> AsyncIterator[None]:
        """Against all workers. The lock of one that died expires."""
        (slot, key), token = _place(name), os.urandom(SALT_BYTES)
        while not await self._router.one((slot, ("SET", f"{key}:lock", token, "NX", "EX", _LOCK_SECONDS))):
            await asyncio.sleep(_LOCK_POLL_SECONDS)
        try:
            yield
        finally:
            await self._router.one(_UNLOCK(slot, [f"{key}:lock"], [token]))


def _place(name: str) -> tuple[int, str]:
    shard = shard_of(name)
    return shard.slot, shard.held(digest(name))
