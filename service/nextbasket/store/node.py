"""The connections to one Redis server."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import hiredis
from redis import exceptions
from redis.asyncio.connection import AbstractConnection, Connection

from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError
from nextbasket.store.requirements import SYNC_SETTINGS, parse_info, require_durable, require_usable, still_loading
from nextbasket.store.scripts import Arguments

log = logging.getLogger(__name__)

REPLICATION_INFO = ("INFO", "replication")
_MAX_CONNECTIONS = 32
_FIXED: dict[str, Any] = {"protocol": 2, "socket_timeout": None, "driver_info": None, "decode_responses": False}


class Node:
    def __init__(self, settings: Mapping[str, Any], trust_durability: bool) -> None:
        self.name = "Redis at " + (settings.get("path") or f"{settings['host']}:{settings['port']}")
        self.socket_only = False  # it has no TCP port, like the embedded server
        self._settings = {**settings, **_FIXED}
        self._kind: type[AbstractConnection] = self._settings.pop("connection_class", Connection)
        self._trust_durability = trust_durability
        self._warned = False
        self._idle = [self._kind(**self._settings)]
        self._room = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._waking: asyncio.Task[None] | None = None

    async def send(self, commands: Sequence[Arguments], timeout_seconds: float, replicated: bool = False) -> list[Any]:
        """One round trip. A command that Redis refuses has its ResponseError for a reply.

        With `replicated`, a server that has replicas takes a second trip, which ends once one of them has the writes.
        """
        try:
            if self._waking:
                raise TimeoutError
            async with asyncio.timeout(timeout_seconds), self._room:
                return await self._exchange(commands, replica_seconds=timeout_seconds / 2 if replicated else None)
        except (TimeoutError, exceptions.TimeoutError):
            # Until the server answers again, callers fail at once rather than each wait out the timeout.
            self._waking = self._waking or asyncio.create_task(self._wake(timeout_seconds))
            raise StoreUnavailableError(f"{self.name} does not answer.") from None
        except exceptions.AuthenticationError:
            raise StoreRefusedError(f"{self.name} wants another user or password in --redis-url.") from None
        except exceptions.BusyLoadingError:
            raise still_loading(self.name) from None
        except exceptions.ResponseError as error:
            raise StoreUnavailableError(f"{self.name} refused the connection: {error}", "refused") from None
        except (exceptions.RedisError, OSError) as error:
            raise StoreUnavailableError(f"{self.name} cannot be reached: {error}") from None

    async def close(self) -> None:
        if self._waking:
            self._waking.cancel()
            await asyncio.wait([self._waking])
        while self._idle:
            await self._idle.pop().disconnect(nowait=True)

    async def _exchange(self, commands: Sequence[Arguments], replica_seconds: float | None = None) -> list[Any]:
        connection = self._idle.pop() if self._idle else self._kind(**self._settings)
        try:
            if connection.is_connected and await _hung_up(connection):
                await connection.disconnect(nowait=True)
            if not connection.is_connected:  # the server may have been restarted with other settings
                await self._check_requirements(connection)
            if replica_seconds is None:
                replies = await _round_trip(connection, commands)
            else:
                *replies, replication = await _round_trip(connection, [*commands, REPLICATION_INFO])
                if has_replicas(replication):
                    await self._wait_for_replica(connection, replica_seconds)
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        self._idle.append(connection)
        return replies

    async def _wait_for_replica(self, connection: AbstractConnection, seconds: float) -> None:
        """WAIT covers only the writes of its own connection."""
        (replicas,) = await _round_trip(connection, [("WAIT", 1, round(seconds * 1000))])
        if replicas == 0 or _is_error(replicas, "UNBLOCKED"):  # the latter when the server is demoted meanwhile
            raise StoreUnavailableError(f"{self.name} has replicas, and none confirmed the write in time.")
        if isinstance(replicas, exceptions.ResponseError) and not self._trust_durability:
            raise StoreRefusedError(f"{self.name} has replicas but denies WAIT; add `+wait` to this user's ACL.")

    async def _wake(self, timeout_seconds: float) -> None:
        while self._waking:
            try:
                async with asyncio.timeout(timeout_seconds):
                    await self._exchange([("PING",)])
            except (TimeoutError, exceptions.TimeoutError):
                continue
            except (exceptions.RedisError, OSError, StoreUnavailableError):
                pass  # a refusal is quick, so callers may see it for themselves
            self._waking = None

    async def _check_requirements(self, connection: AbstractConnection) -> None:
        text, pairs = await _round_trip(connection, [("INFO",), ("CONFIG", "GET", *SYNC_SETTINGS)])
        if isinstance(text, exceptions.ResponseError) and not _is_error(text, "NOPERM", "ERR"):
            raise text
        info = parse_info(text) if isinstance(text, bytes) else {}
        words = [word.decode() for word in pairs] if isinstance(pairs, list) else []
        self.socket_only = info.get("tcp_port") == "0"
        require_usable(self.name, info)
        if not self._trust_durability:
            require_durable(self.name, info, dict(zip(words[::2], words[1::2], strict=True)))
            if not words and not self._warned:
                log.warning("%s hides its settings; make sure that it has `appendfsync always`.", self.name)
                self._warned = True


def has_replicas(replication_info: object) -> bool:
    """One that is still getting its first copy does not count: it could confirm nothing for minutes."""
    return isinstance(replication_info, bytes) and b",state=online" in replication_info


def _is_error(reply: object, *codes: str) -> bool:
    return isinstance(reply, exceptions.ResponseError) and reply.status_code in codes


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
