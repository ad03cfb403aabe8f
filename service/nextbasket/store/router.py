"""Sends many commands in one round trip to each node that owns their keys. A single Redis owns them all.

redis-py's cluster client refuses scripts in a pipeline and retries for seconds on its own. The store uses only 65
slots, so this learns their owners from redirections instead.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from hashlib import sha1
from typing import Any

from redis import exceptions
from redis.asyncio.connection import parse_url

from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError
from nextbasket.store.node import Arguments, Node

Command = tuple[int, Arguments]  # the slot of its keys, and its words

_SOURCES: dict[str, str] = {}
_PATIENCE = 15  # timeouts that a reply of many megabytes may take
_REFUSALS = {
    "OOM": "Redis is out of memory; raise its `maxmemory`.",
    "CLUSTERDOWN": "The Redis cluster is down.",
    "MISCONF": "Redis cannot write to its disk.",
    "READONLY": "Redis is a read-only replica.",
}


class Script:
    def __init__(self, source: str) -> None:
        self._sha = sha1(source.encode(), usedforsecurity=False).hexdigest()
        _SOURCES[self._sha] = source

    def __call__(self, slot: int, keys: Sequence[str], arguments: Sequence[Any] = ()) -> Command:
        return slot, ("EVALSHA", self._sha, len(keys), *keys, *arguments)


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
        for node in self._nodes.values():
            await node.close()

    async def run(self, commands: Sequence[Command], *, patient: bool = False) -> list[Any]:
        """The replies, in order. The commands may run in any order, and some may have run when this raises."""
        if not self._connected:
            await self.connect()
        return await self.route(commands, patient=patient) if commands else []

    async def route(self, commands: Sequence[Command], *, patient: bool = False) -> list[Any]:
        """`run`, for use inside `on_connect`."""
        started = time.perf_counter()
        timeout = self._timeout_seconds * (_PATIENCE if patient else 1)
        replies = await self._scatter(commands, timeout)
        pause = 0.0
        while refused := [n for n, reply in enumerate(replies) if isinstance(reply, exceptions.ResponseError)]:
            if time.perf_counter() - started > timeout:
                raise StoreUnavailableError("The Redis cluster is moving data between its nodes.")
            await asyncio.sleep(pause)
            pause = min(2 * pause + 0.001, 0.05)
            again = await self._scatter([self._mended(commands[n], replies[n]) for n in refused], timeout)
            for n, reply in zip(refused, again, strict=True):
                replies[n] = await self._ask(commands[n], reply) if type(reply) is exceptions.AskError else reply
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
            code = error.status_code or "ERR"
            raise StoreUnavailableError(_REFUSALS.get(code, f"Redis refused a command with {code}."))
        return _spelled_out(command) if isinstance(error, exceptions.NoScriptError) else command

    async def _ask(self, command: Command, error: exceptions.AskError) -> Any:
        """The keys have gone ahead to the slot's next owner."""
        words = _spelled_out(command)[1]
        _, reply = await self._send(self._redirected(error), [("ASKING",), words], self._timeout_seconds)
        return reply

    async def _scatter(self, commands: Sequence[Command], timeout: float) -> list[Any]:
        if not self._owners:
            return await self._send(self._entry, [words for _, words in commands], timeout)
        shares: defaultdict[Node, list[int]] = defaultdict(list)
        for n, (slot, _) in enumerate(commands):
            shares[self._owners.get(slot, self._entry)].append(n)
        trips = [self._send(node, [commands[n][1] for n in share], timeout) for node, share in shares.items()]
        replies: list[Any] = [None] * len(commands)
        for share, answers in zip(shares.values(), await asyncio.gather(*trips, return_exceptions=True), strict=True):
            if isinstance(answers, BaseException):
                raise answers
            for n, answer in zip(share, answers, strict=True):
                replies[n] = answer
        return replies

    async def _send(self, node: Node, commands: Sequence[Arguments], timeout: float) -> list[Any]:
        try:
            return await node.send(commands, timeout)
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
            address = {} if "path" in self._settings else {"host": host, "port": port}
            self._nodes[host, port] = Node(self._settings | address, self._trust_durability)
        return self._nodes[host, port]


def _spelled_out(command: Command) -> Command:
    """With a script's text in place of its hash, which also caches it on the node."""
    slot, words = command
    return (slot, ("EVAL", _SOURCES[words[1]], *words[2:])) if words[0] == "EVALSHA" else command
