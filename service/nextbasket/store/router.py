"""Sends many commands in one round trip to each node that owns their keys. A single Redis owns them all.

It is here for speed: redis-py's own pipelines take three to five times the processor time for a batch of 16 reads.
The store uses only 65 slots, so this learns their owners from redirections.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from redis import exceptions
from redis.asyncio.connection import SSLConnection, parse_url

from nextbasket.store import keys
from nextbasket.store.changes import Changes
from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError, error_for
from nextbasket.store.node import REPLICATION_INFO, Node, has_replicas
from nextbasket.store.scripts import Arguments, Command, Script, shortened, spelled_out
from nextbasket.store.tls import ClusterTLSConnection

_PATIENCE = 15  # a reply of many megabytes may take this many times the usual timeout
# A write for WAIT to follow. A full Redis lets it through, as it does any script that begins by deleting.
_TOUCH = Script("redis.call('UNLINK', KEYS[1]) redis.call('SET', KEYS[1], '')")


class Router:
    def __init__(
        self,
        url: str,
        timeout_seconds: float,
        trust_durability: bool,
        timed: Callable[[float], None],
        on_connect: Callable[[], Awaitable[None]],
    ) -> None:
        self._timeout_seconds = timeout_seconds
        self._trust_durability, self._timed, self._on_connect = trust_durability, timed, on_connect
        self.changes = Changes(self.run)
        self._connected = False
        self._nodes: dict[tuple[str, int], Node] = {}
        self._owners: dict[int, Node] = {}
        try:
            self._settings: dict[str, Any] = dict(parse_url(url))
            others = [other.rsplit(":", 1) for other in self._settings.pop("nodes", "").split(",") if other]
            self._entry = self._node(self._settings.get("host", "localhost"), self._settings.get("port", 6379))
            for host, port in others:
                self._node(host, int(port))
        except (ValueError, TypeError, exceptions.RedisError):
            # The library's own message can quote part of the password.
            raise StoreRefusedError(
                "--redis-url must look like redis://host:6379/0, rediss://user:password@host:6380 or unix:///path, "
                "with any special character in the password percent-encoded."
            ) from None

    async def connect(self) -> None:
        """Finds a node that answers, then runs `on_connect`."""
        self._connected = False
        for left in reversed(range(len(self._nodes))):
            try:
                await self._send(self._entry, [("PING",)], self._timeout_seconds)
                break
            except StoreUnavailableError as error:
                if not left or isinstance(error, StoreRefusedError):
                    raise
        await self._on_connect()
        self._connected = True

    async def close(self) -> None:
        await self.changes.close()
        for node in self._nodes.values():
            await node.close()

    async def run(self, commands: Sequence[Command], *, patient: bool = False, replicated: bool = False) -> list[Any]:
        """The replies, in order. The commands may run in any order, and some may have run when this raises."""
        if not self._connected:
            await self.connect()
        return await self.route(commands, patient=patient, replicated=replicated) if commands else []

    async def write(self, commands: Sequence[Command], *, patient: bool = False) -> list[Any]:
        """`run`, for writes that a failover must not lose and that other workers must hear of."""
        try:
            return await self.run(commands, patient=patient, replicated=True)
        finally:
            self.changes.mark_soon(slot for slot, _ in commands)

    async def confirm(self, shards: Iterable[keys.Shard]) -> None:
        """Returns once a replica, where there is any, has all that was just read from these shards.

        A repeated write finds its first try and writes nothing, but that try may have reached no replica.
        """
        chosen = self.one_for_each_node(shards)
        asking = [(shard.slot, REPLICATION_INFO) for shard in chosen]
        replies = await self._scatter(asking, self._timeout_seconds, replicated=False) if asking else []
        waiting = [shard for shard, reply in zip(chosen, replies, strict=True) if has_replicas(reply)]
        await self.run([_TOUCH(shard.slot, [shard.touched]) for shard in waiting], replicated=True)

    def one_for_each_node(self, shards: Iterable[keys.Shard]) -> list[keys.Shard]:
        """In a cluster, also each shard whose owner is not known."""
        clustered = len(self._nodes) > 1
        return list({self._owners.get(shard.slot, shard if clustered else None): shard for shard in shards}.values())

    async def route(self, commands: Sequence[Command], *, patient: bool = False, replicated: bool = False) -> list[Any]:
        """`run`, for use inside `on_connect`."""
        started = time.perf_counter()
        timeout = self._timeout_seconds * (_PATIENCE if patient else 1)
        commands = list(map(shortened, commands))
        replies = await self._scatter(commands, timeout, replicated)
        pause = 0.0
        while refused := [n for n, reply in enumerate(replies) if isinstance(reply, exceptions.ResponseError)]:
            if time.perf_counter() - started > timeout:
                raise StoreUnavailableError("The Redis cluster is moving data between its nodes.")
            await asyncio.sleep(pause)
            pause = min(2 * pause + 0.001, 0.05)
            mended = [self._mended(commands[n], replies[n]) for n in refused]
            for n, reply in zip(refused, await self._scatter(mended, timeout, replicated), strict=True):
                moving = type(reply) is exceptions.AskError
                replies[n] = await self._ask(commands[n], reply, replicated) if moving else reply
        self._timed(time.perf_counter() - started)
        return replies

    async def one(self, command: Command, *, patient: bool = False) -> Any:
        return (await self.run([command], patient=patient))[0]

    def _mended(self, command: Command, error: exceptions.ResponseError) -> Command:
        """The command to send after this refusal, unless the refusal is final."""
        if isinstance(error, exceptions.MovedError):
            self._owners[command[0]] = self._redirected(error)
        elif not isinstance(error, exceptions.AskError | exceptions.TryAgainError | exceptions.NoScriptError):
            # Only the code is passed on: the rest can quote a key, and so a user's id.
            raise error_for(error.status_code or "ERR", embedded=self._entry.socket_only)
        return spelled_out(command) if isinstance(error, exceptions.NoScriptError) else command

    async def _ask(self, command: Command, error: exceptions.AskError, replicated: bool) -> Any:
        """Follows an ASK redirection: during a resharding, the keys are already on the slot's next owner."""
        words = spelled_out(command)[1]
        _, reply = await self._send(self._redirected(error), [("ASKING",), words], self._timeout_seconds, replicated)
        return reply

    async def _scatter(self, commands: Sequence[Command], timeout: float, replicated: bool) -> list[Any]:
        if not self._owners:
            return await self._send(self._entry, [words for _, words in commands], timeout, replicated)
        shares: defaultdict[Node, list[int]] = defaultdict(list)
        for n, (slot, _) in enumerate(commands):
            shares[self._owners.get(slot, self._entry)].append(n)
        trips = [
            self._send(node, [commands[n][1] for n in share], timeout, replicated) for node, share in shares.items()
        ]
        replies: list[Any] = [None] * len(commands)
        for share, answers in zip(shares.values(), await asyncio.gather(*trips, return_exceptions=True), strict=True):
            if isinstance(answers, BaseException):
                raise answers
            for n, answer in zip(share, answers, strict=True):
                replies[n] = answer
        return replies

    async def _send(
        self, node: Node, commands: Sequence[Arguments], timeout: float, replicated: bool = False
    ) -> list[Any]:
        try:
            return await node.send(commands, timeout, replicated)
        except StoreUnavailableError:
            # Another node will say who owns this one's slots now.
            self._owners = {slot: owner for slot, owner in self._owners.items() if owner is not node}
            if node is self._entry:
                nodes = list(self._nodes.values())
                self._entry = nodes[(nodes.index(node) + 1) % len(nodes)]
            raise

    def _redirected(self, error: exceptions.AskError) -> Node:
        return self._node(error.host or self._settings.get("host", "localhost"), error.port)

    def _node(self, host: str, port: int) -> Node:
        if (host, port) not in self._nodes:
            address: dict[str, Any] = {} if "path" in self._settings else {"host": host, "port": port}
            if self._settings.get("connection_class") is SSLConnection and host != self._settings.get("host", host):
                address |= {"connection_class": ClusterTLSConnection, "cluster_name": self._settings["host"]}
            self._nodes[host, port] = Node(self._settings | address, self._trust_durability)
        return self._nodes[host, port]
