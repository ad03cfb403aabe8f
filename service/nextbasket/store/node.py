"""The connections to one Redis server."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import hiredis
from redis import exceptions
from redis.asyncio.connection import AbstractConnection, Connection

from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError

log = logging.getLogger(__name__)

Arguments = tuple[Any, ...]
_MAX_CONNECTIONS = 32
_FIXED: dict[str, Any] = {"protocol": 2, "socket_timeout": None, "driver_info": None, "decode_responses": False}


class Node:
    def __init__(self, settings: Mapping[str, Any], trust_durability: bool) -> None:
        self.name: str = settings.get("path") or f"{settings['host']}:{settings['port']}"
        self._settings = {**settings, **_FIXED}
        self._kind: type[AbstractConnection] = self._settings.pop("connection_class", Connection)
        self._trust_durability = trust_durability
        self._warned = False
        self._idle = [self._kind(**self._settings)]
        self._room = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._waking: asyncio.Task[None] | None = None

    async def send(self, commands: Sequence[Arguments], timeout_seconds: float) -> list[Any]:
        """One round trip. A command that Redis refuses has its ResponseError for a reply."""
        try:
            if self._waking:
                raise TimeoutError
            async with asyncio.timeout(timeout_seconds), self._room:
                return await self._exchange(commands)
        except (TimeoutError, exceptions.TimeoutError):
            # Until the server answers again, callers fail at once rather than each wait out the timeout.
            self._waking = self._waking or asyncio.create_task(self._wake(timeout_seconds))
            raise StoreUnavailableError(f"Redis at {self.name} does not answer.") from None
        except exceptions.AuthenticationError:
            raise StoreRefusedError(f"Redis at {self.name} wants another user or password in --redis-url.") from None
        except exceptions.BusyLoadingError:
            raise StoreUnavailableError(f"Redis at {self.name} is still loading its data.") from None
        except exceptions.ResponseError as error:
            raise StoreUnavailableError(f"Redis at {self.name} refused the connection: {error}") from None
        except (exceptions.RedisError, OSError) as error:
            raise StoreUnavailableError(f"Redis at {self.name} cannot be reached: {error}") from None

    async def close(self) -> None:
        if self._waking:
            self._waking.cancel()
            await asyncio.wait([self._waking])
        while self._idle:
            await self._idle.pop().disconnect(nowait=True)

    async def _exchange(self, commands: Sequence[Arguments]) -> list[Any]:
        connection = self._idle.pop() if self._idle else self._kind(**self._settings)
        try:
            if connection.is_connected and await _hung_up(connection):
                await connection.disconnect(nowait=True)
            if not connection.is_connected:  # the server may have been restarted with other settings
                await self._check_durability(connection)
            replies = await _round_trip(connection, commands)
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        self._idle.append(connection)
        return replies

    async def _wake(self, timeout_seconds: float) -> None:
        while self._waking:
            try:
                async with asyncio.timeout(timeout_seconds):
                    await self._exchange([("PING",)])
            except (TimeoutError, exceptions.TimeoutError):
                continue
            except (exceptions.RedisError, OSError, StoreRefusedError):
                pass  # a refusal is quick, so callers may see it for themselves
            self._waking = None

    async def _check_durability(self, connection: AbstractConnection) -> None:
        *sections, syncing = await _round_trip(
            connection, [("INFO", "persistence"), ("INFO", "memory"), ("CONFIG", "GET", "appendfsync")]
        )
        for reply in sections:
            if isinstance(reply, exceptions.ResponseError) and reply.status_code not in ("NOPERM", "ERR"):
                raise reply
        lines = b"".join(section for section in sections if isinstance(section, bytes)).splitlines()
        # The volatile-* policies evict only keys with an expiry, and the store sets none.
        if any(line.startswith(b"maxmemory_policy:allkeys") for line in lines):
            raise StoreRefusedError(
                f"Redis at {self.name} may evict order history; put `maxmemory-policy noeviction` in its configuration."
            )
        if not self._trust_durability:
            if b"aof_enabled:1" not in lines:
                raise StoreRefusedError(
                    f"Redis at {self.name} shows no append-only file, so a restart would lose baskets; put `appendonly "
                    "yes` and `appendfsync always` in its configuration, or pass --trust-durability if it is durable "
                    "by other means."
                )
            if isinstance(syncing, list) and b"always" not in syncing and not self._warned:
                log.warning("Redis at %s can lose its last writes in a crash; set `appendfsync always`.", self.name)
                self._warned = True


async def _round_trip(connection: AbstractConnection, commands: Sequence[Arguments]) -> list[Any]:
    await connection.send_packed_command(b"".join(map(hiredis.pack_command, commands)), check_health=False)
    replies, demoted = [], False
    for _ in commands:
        try:
            replies.append(await connection.read_response())
        except exceptions.ResponseError as error:
            replies.append(error)
            demoted |= isinstance(error, exceptions.ReadOnlyError)
    if demoted:  # after a managed server's failover, its name leads to the new primary
        await connection.disconnect(nowait=True)
    return replies


async def _hung_up(connection: AbstractConnection) -> bool:
    try:
        return await connection.can_read()
    except exceptions.ConnectionError:
        return True
