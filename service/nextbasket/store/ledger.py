"""The store-wide counts: a snapshot that knows its position in each shard's log, and the entries after that."""

import asyncio
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import msgspec

from nextbasket.shop.counts import INDEX_TABLES, Counts, table_names
from nextbasket.store import keys
from nextbasket.store.router import Router
from nextbasket.store.scripts import Script

Position = tuple[int, int]  # a log entry's id: milliseconds, and a sequence number
_START = dict.fromkeys(range(keys.SHARD_COUNT), (0, 0))
POSITIONS = "positions"  # the snapshot's field beside its tables
_ENTRIES_AT_ONCE = 200
_TABLES_AT_ONCE = 1_000
_BYTES_A_TURN = 2**16  # of the event loop
_CHANGE, _TABLE = msgspec.msgpack.Decoder(dict[str, msgspec.Raw]), msgspec.msgpack.Decoder(dict[str, int])

# Gives the last id, whether the log still leads on from the entry ARGV[1], and the entries after that one.
_READ_LOG = Script("""
local ends = redis.call('HMGET', KEYS[2], 'last', 'trimmed')
if ARGV[1] == (ends[1] or '0-0') then return {ARGV[1], 1, {}} end
local joined = ARGV[1] == (ends[2] or '0-0') or #redis.call('XRANGE', KEYS[1], ARGV[1], ARGV[1]) == 1
return {ends[1], joined, redis.call('XRANGE', KEYS[1], '(' .. ARGV[1], '+', 'COUNT', ARGV[2])}
""")
_APPEND = Script("redis.call('HSET', KEYS[2], 'last', redis.call('XADD', KEYS[1], '*', 'c', ARGV[1]))")
_TRIM = Script("""
local gone = redis.call('XREVRANGE', KEYS[1], ARGV[1], '-', 'COUNT', 1)[1]
if gone then
    redis.call('XTRIM', KEYS[1], 'MAXLEN', #redis.call('XRANGE', KEYS[1], gone[1], '+') - 1)
    redis.call('HSET', KEYS[2], 'trimmed', gone[1])
end
""")
# Names and values come as one argument, each behind its length, since some hosts limit a command's arguments.
_SAVE = Script("""
if (redis.call('HGET', KEYS[1], 'positions') or '') ~= ARGV[1] then return 0 end
local at, name, value = 1
while at <= #ARGV[2] do
    name, value, at = struct.unpack('>I4c0I4c0', ARGV[2], at)
    if value == '' then redis.call('HDEL', KEYS[1], name) else redis.call('HSET', KEYS[1], name, value) end
end
return 1
""")


@dataclass(slots=True)
class Reading:
    counts: Counts = field(default_factory=dict)
    positions: dict[int, Position] = field(default_factory=dict)  # by shard, after these counts
    log_bytes: int = 0
    broken: bool = False  # a log was trimmed past the start, or Redis has lost the entry there


def add_into(counts: Counts, change: Counts) -> None:
    """In time that grows with `change` alone. Takes over its tables."""
    for name, amounts in change.items():
        _add_table(counts, name, amounts)


def _add_table(counts: Counts, name: str, amounts: dict[str, int]) -> None:
    table = counts.setdefault(name, amounts)
    if table is not amounts:
        for key, amount in amounts.items():
            if summed := table.get(key, 0) + amount:
                table[key] = summed
            else:
                del table[key]
    if not table:
        del counts[name]


async def _add_entries(counts: Counts, entries: Iterable[bytes]) -> None:
    """A table at a time, so that a large catalogue's stays in the processor's cache."""
    tables: defaultdict[str, list[msgspec.Raw]] = defaultdict(list)
    for entry in entries:
        for name, amounts in _CHANGE.decode(entry).items():
            tables[name].append(amounts)
    read = 0
    for name, parts in tables.items():
        for amounts in parts:
            _add_table(counts, name, _TABLE.decode(amounts))
            if (read := read + len(amounts)) > _BYTES_A_TURN:
                read = 0
                await asyncio.sleep(0)


class Ledger:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def changes(self, after: Mapping[int, Position]) -> Reading:
        """The sum of these shards' entries after these positions."""
        reading, unread = Reading(positions=dict(after)), [keys.SHARDS[number] for number in after]
        while unread:
            starts = [reading.positions[shard.number] for shard in unread]
            commands = [
                _READ_LOG(shard.slot, [shard.log, shard.log_ends], [f"{ms}-{n}", _ENTRIES_AT_ONCE])
                for shard, (ms, n) in zip(unread, starts, strict=True)
            ]
            replies, unread = zip(unread, await self._router.run(commands), strict=True), []
            changes: list[bytes] = []
            for shard, (last, joined, entries) in replies:
                reading.broken |= not joined
                if len(entries) == _ENTRIES_AT_ONCE:
                    last = entries[-1][0]
                    unread.append(shard)
                reading.positions[shard.number] = _position(last)
                changes += (data for _, (_, data) in entries)
            await _add_entries(reading.counts, changes)
            reading.log_bytes += sum(map(len, changes))
        return reading

    async def load(self, every_day: bool = False) -> Reading:
        """The whole counts as they are now, with the day tables of `recent_days` unless `every_day`."""
        while True:
            mark, counts = await self._tables(INDEX_TABLES)
            reading = await self.changes(_decode_positions(mark))
            add_into(counts, {name: dict(reading.counts.get(name, {})) for name in INDEX_TABLES})
            names = table_names(counts, every_day)
            mark_now, counts = await self._tables(names)
            # Logs are trimmed only after the snapshot moves, so an unmoved one has missed nothing.
            if mark_now == mark:
                add_into(counts, {name: reading.counts[name] for name in names if name in reading.counts})
                return Reading(counts, reading.positions, reading.log_bytes)

    async def snapshot_positions(self) -> dict[int, Position]:
        return _decode_positions((await self._tables([]))[0])

    async def compact(self) -> dict[int, Position]:
        """Moves the logs' entries into the snapshot, unless another worker is quicker. Returns what may be trimmed."""
        mark, _ = await self._tables([])
        reading = await self.changes(start := _decode_positions(mark))
        if reading.positions == start:
            return start
        await self._router.confirm(keys.SHARDS)  # the snapshot must hold no entry that a failover could lose
        names = list(reading.counts)
        _, counts = await self._tables(names)
        add_into(counts, reading.counts)
        tables = await asyncio.to_thread(lambda: [(name.encode(), encode_table(counts.get(name))) for name in names])
        words = chain((POSITIONS.encode(), msgspec.msgpack.encode(reading.positions)), *tables)
        fields = b"".join(len(word).to_bytes(4, "big") + word for word in words)
        saved = await self._router.one(_SAVE(keys.SHOP_SLOT, [keys.COUNTS], [mark, fields]), patient=True)
        return reading.positions if saved else start

    async def trim(self, positions: Mapping[int, Position]) -> None:
        """Drops entries that the snapshot holds. A worker that has not read them yet loads the snapshot instead."""
        held = await self.snapshot_positions()  # a failover may have lost the snapshot that reached `positions`
        await self._router.confirm(keys.SHARDS)  # and must not lose this one
        shards = ((keys.SHARDS[number], min(position, held[number])) for number, position in positions.items())
        await self._router.run([_TRIM(s.slot, [s.log, s.log_ends], [f"{ms}-{n}"]) for s, (ms, n) in shards])

    async def correct(self, change: Counts) -> None:
        shard = keys.SHARDS[0]
        command = _APPEND(shard.slot, [shard.log, shard.log_ends], [msgspec.msgpack.encode(change)])
        await self._router.write([command], patient=True)

    async def advance_logs(self) -> None:
        """Gives every log an entry that changes nothing."""
        empty = msgspec.msgpack.encode({})
        await self._router.run([_APPEND(shard.slot, [shard.log, shard.log_ends], [empty]) for shard in keys.SHARDS])

    async def _tables(self, names: Sequence[str]) -> tuple[bytes, Counts]:
        """The snapshot's encoded positions as they were after the last of these tables was read, and the tables."""
        found: list[tuple[str, bytes]] = []
        for start in range(0, len(names) or 1, _TABLES_AT_ONCE):
            part = names[start : start + _TABLES_AT_ONCE]
            command = keys.SHOP_SLOT, ("HMGET", keys.COUNTS, POSITIONS, *part)
            mark, *tables = await self._router.one(command, patient=len(names) > len(INDEX_TABLES))
            found += ((name, data) for name, data in zip(part, tables, strict=True) if data)
        return mark or b"", await asyncio.to_thread(_decode_tables, found) if found else {}


def encode_table(table: dict[str, int] | None) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(table), level=1) if table else b""


def _decode_tables(tables: Iterable[tuple[str, bytes]]) -> Counts:
    return {name: _TABLE.decode(zlib.decompress(data)) for name, data in tables}


def _decode_positions(mark: bytes) -> dict[int, Position]:
    return msgspec.msgpack.decode(mark, type=dict[int, Position]) if mark else dict(_START)


def _position(entry_id: bytes | None) -> Position:
    milliseconds, sequence = (entry_id or b"0-0").split(b"-")
    return int(milliseconds), int(sequence)
