"""Links in Redis: a hash in each shard. Each link changes atomically, and by itself."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from typing import cast

import msgspec

from nextbasket.store.keys import SHARDS, Shard, shard_of
from nextbasket.store.link_types import AnyLink, Link
from nextbasket.store.router import Router
from nextbasket.store.scripts import Script

# ARGV holds triples: a field, its value as it was read, and its new value ('' deletes it). Replies with the fields
# that had changed meanwhile. A full Redis runs a script that begins by deleting, so a link can shrink there too.
_REPLACE = Script("""
local lost = {}
for at = 1, #ARGV, 3 do
    local field, old, new = ARGV[at], ARGV[at + 1], ARGV[at + 2]
    if (redis.call('HGET', KEYS[1], field) or '') ~= old then
        lost[#lost + 1] = field
    else
        if #new < #old then redis.call('HDEL', KEYS[1], field) end
        if new ~= '' then redis.call('HSET', KEYS[1], field, new) end
    end
end
return lost
""")
_LINK: msgspec.msgpack.Decoder[Link] = msgspec.msgpack.Decoder(Link)
_AT_ONCE = 4_000


class Links:
    """A link that is not stored reads as one with nothing but defaults."""

    def __init__(self, router: Router) -> None:
        self._router = router

    async def get(self, kind: type[AnyLink], key: str) -> AnyLink:
        return (await self.read(kind, [key]))[key]

    async def read(self, kind: type[AnyLink], keys: Iterable[str]) -> dict[str, AnyLink]:
        links: dict[str, AnyLink] = {}
        for batch in _batches(keys):
            links |= {key: _decode(kind, data) for key, data in (await self._read(kind, batch)).items()}
        return links

    async def edit_one(self, kind: type[AnyLink], key: str, change: Callable[[AnyLink], AnyLink]) -> AnyLink:
        return (await self.edit(kind, [key], lambda _, link: change(link)))[key]

    async def edit(
        self, kind: type[AnyLink], keys: Iterable[str], change: Callable[[str, AnyLink], AnyLink]
    ) -> dict[str, AnyLink]:
        """Returns the links as they are then stored. `change` runs again for a link that another writer changed."""
        links: dict[str, AnyLink] = {}
        for left in _batches(keys):
            while left:
                writes = {}
                for key, data in (await self._read(kind, left)).items():
                    links[key] = change(key, old := _decode(kind, data))
                    if links[key] != old:
                        writes[key] = data, b"" if links[key] == kind() else msgspec.msgpack.encode(links[key])
                left = await self._replace(kind, writes) if writes else []
        return links

    async def confirm(self) -> None:
        """A repeat writes nothing, and its first try may have reached no replica."""
        await self._router.confirm(SHARDS)

    async def any(self) -> bool:
        return any(await self._router.run([(shard.slot, ("EXISTS", shard.links)) for shard in SHARDS]))

    async def all(self) -> AsyncIterator[list[tuple[str, Link]]]:
        """Keys and links, in batches. One may come twice."""
        for shard in SHARDS:
            cursor = None
            while cursor != b"0":
                scan = "HSCAN", shard.links, cursor or 0, "COUNT", _AT_ONCE
                cursor, found = await self._router.one((shard.slot, scan))
                if found:
                    yield [
                        (_key(field), _LINK.decode(data)) for field, data in zip(found[::2], found[1::2], strict=True)
                    ]

    async def restore(self, backup: Iterable[tuple[str, Link]]) -> None:
        """Stores those that are missing."""
        by_kind: defaultdict[type[Link], dict[str, tuple[bytes, bytes]]] = defaultdict(dict)
        for key, link in backup:
            by_kind[type(link)][key] = b"", msgspec.msgpack.encode(link)
        await asyncio.gather(*(self._replace(kind, writes) for kind, writes in by_kind.items()))

    async def _read(self, kind: type[msgspec.Struct], keys: Iterable[str]) -> dict[str, bytes]:
        groups = _by_shard(keys)
        reads = [(shard.slot, ("HMGET", shard.links, *(_field(kind, key) for key in own))) for shard, own in groups]
        replies = zip(groups, await self._router.run(reads), strict=True)
        return {key: data or b"" for (_, own), reply in replies for key, data in zip(own, reply, strict=True)}

    async def _replace(self, kind: type[msgspec.Struct], writes: Mapping[str, tuple[bytes, bytes]]) -> list[str]:
        """Takes old and new values by key, and returns the keys whose old value was no longer there."""
        commands = [
            _REPLACE(shard.slot, [shard.links], [word for key in own for word in (_field(kind, key), *writes[key])])
            for shard, own in _by_shard(writes)
        ]
        return [_key(field) for lost in await self._router.write(commands) for field in lost]


def _field(kind: type[msgspec.Struct], key: str) -> str:
    return f"{kind.__struct_config__.tag}:{key}"


def _key(field: bytes) -> str:
    return field.decode().partition(":")[2]


def _decode(kind: type[AnyLink], data: bytes) -> AnyLink:
    return cast(AnyLink, _LINK.decode(data) if data else kind())


def _by_shard(keys: Iterable[str]) -> list[tuple[Shard, list[str]]]:
    groups: defaultdict[int, list[str]] = defaultdict(list)
    for key in keys:
        groups[shard_of(key).number].append(key)
    return [(SHARDS[number], own) for number, own in groups.items()]


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    distinct = list(dict.fromkeys(keys))
    return (distinct[start : start + _AT_ONCE] for start in range(0, len(distinct), _AT_ONCE))
