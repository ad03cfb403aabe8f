"""Lua scripts, and commands that stay under the limit that hosts put on a request's arguments."""

import struct
from collections.abc import Sequence
from hashlib import sha1
from typing import Any

Arguments = tuple[Any, ...]
Command = tuple[int, Arguments]  # the slot of its keys, and its words

MAX_WORDS = 3_999  # of one request on ElastiCache Serverless, keys included

_SOURCES: dict[str, str] = {}  # by hash
_LENGTH = struct.Struct(">I")
# Goes before a script whose arguments come packed into one, each after its length.
_UNPACK = """
local packed, ARGV = ARGV[1], {}
do
    local at, count = 1, 0
    while at <= #packed do
        count = count + 1
        ARGV[count], at = struct.unpack('>I4c0', packed, at)
    end
end
"""


class Script:
    """Takes any number of arguments. Its caller keeps the keys under `MAX_WORDS`, since they cannot be packed."""

    def __init__(self, source: str) -> None:
        self._sha, self._packed_sha = _register(source), _register(_UNPACK + source)

    def __call__(self, slot: int, keys: Sequence[str], arguments: Sequence[Any] = ()) -> Command:
        words = ("EVALSHA", self._sha, len(keys), *keys, *arguments)
        if len(words) > MAX_WORDS:
            words = ("EVALSHA", self._packed_sha, len(keys), *keys, _pack(arguments))
        return slot, words


def spelled_out(command: Command) -> Command:
    """With a script's text in place of its hash, which also caches it on the node."""
    slot, words = command
    return (slot, ("EVAL", _SOURCES[words[1]], *words[2:])) if words[0] == "EVALSHA" else command


def shortened(command: Command) -> Command:
    """An HMGET of too many fields becomes a script, which still reads them all at one moment."""
    slot, words = command
    return _HMGET(slot, [words[1]], words[2:]) if len(words) > MAX_WORDS and words[0] == "HMGET" else command


def _register(source: str) -> str:
    sha = sha1(source.encode(), usedforsecurity=False).hexdigest()
    _SOURCES[sha] = source
    return sha


def _pack(arguments: Sequence[Any]) -> bytes:
    words = (word if isinstance(word, bytes | memoryview) else str(word).encode() for word in arguments)
    return b"".join(_LENGTH.pack(len(word)) + word for word in words)


_HMGET = Script("""
local values = {}
for at, field in ipairs(ARGV) do values[at] = redis.call('HGET', KEYS[1], field) end
return values
""")
