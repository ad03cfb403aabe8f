"""Reading and changing users."""

import asyncio
import base64
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple

from nextbasket.customers.baskets import Basket
from nextbasket.customers.exposures import NO_EXPOSURES, Exposures
from nextbasket.customers.pages import ALL_PAGES, is_paged
from nextbasket.customers.profile import Profile
from nextbasket.errors import InvalidInputError
from nextbasket.store import keys
from nextbasket.store.commits import commit_command
from nextbasket.store.departures import marks_command
from nextbasket.store.entries import TIME, decode_entry
from nextbasket.store.keys import shard_of
from nextbasket.store.priority import new_priority
from nextbasket.store.profile_fields import decode_profile, profile_fields
from nextbasket.store.reads import Wanted, read_command, record_from
from nextbasket.store.records import Record, Update, decode_exposures, decode_muted
from nextbasket.store.router import Router
from nextbasket.store.scripts import Command, Script

_PAGE = Script("""
local page = {}
for n, entry in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], ARGV[1], '+', 'LIMIT', 0, ARGV[2])) do
    page[n] = {entry, redis.call('HGET', KEYS[1], 'b:' .. string.sub(entry, 9))}
end
return page
""")
_SET_PROFILE = Script("""
if redis.call('HGET', KEYS[1], 'r') == ARGV[1] then redis.call('HSET', KEYS[1], unpack(ARGV, 2)) end
""")
_ASK_PRIORITY = Script("if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end")
_SUMMARY_FIELDS = (keys.HEAD, keys.MUTED, keys.EXPOSURES)
_WITH_TAIL = (*_SUMMARY_FIELDS, keys.TAIL)
_LONG_REPLY = 10_000  # words, which take some 20 ms to decode
_IDS_AT_ONCE = 256
_RECORDS_AT_ONCE = 64
_SAMPLED_PER_SHARD = 8


class Summary(NamedTuple):
    """What a recommendation needs of a user."""

    last_us: int = 0  # the time of the last basket
    head: bytes | None = None
    tail: bytes | None = None
    muted: tuple[str, ...] = ()
    exposures: Exposures = NO_EXPOSURES


def summary_of(record: Record) -> Summary:
    head, tail = record.profile or (None, None)
    return Summary(record.last_us, head, tail, record.muted, record.exposures)


def _summary(head: bytes | None, muted: bytes | None, exposures: bytes | None, tail: bytes | None = None) -> Summary:
    return Summary(*decode_profile(head, tail), decode_muted(muted), decode_exposures(exposures))


class Users:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def summaries(self, wanted: Sequence[tuple[str, bool]]) -> list[Summary]:
        """Takes each user's id, and whether to read their tail."""
        commands = []
        for user_id, with_tail in wanted:
            shard, fields = shard_of(user_id), _WITH_TAIL if with_tail else _SUMMARY_FIELDS
            commands.append((shard.slot, ("HMGET", shard.user(user_id), *fields)))
        summaries = [_summary(*reply) for reply in await self._router.run(commands)]
        if paged := [n for n, each in enumerate(summaries) if each.tail is not None and is_paged(each.head or b"")]:
            records = await self.read([Wanted(wanted[n][0], pages=ALL_PAGES) for n in paged])
            for n, record in zip(paged, records, strict=True):
                summaries[n] = summary_of(record)
        return summaries

    async def read(self, wanted: Sequence[Wanted]) -> list[Record]:
        commands = list(map(read_command, wanted))
        replies = await self._router.run(commands + [marks_command(each.user_id) for each in wanted if each.marks])
        records, marks = [], iter(replies[len(commands) :])
        for each, command, reply in zip(wanted, commands, replies, strict=False):
            if len(reply) > _LONG_REPLY:
                record = await asyncio.to_thread(record_from, each, command, reply)
            else:
                record = record_from(each, command, reply)
            record.marks = next(marks) if each.marks else None
            records.append(record)
        return records

    async def read_whole(self, user_ids: Iterable[str]) -> list[Record]:
        return await self.read([Wanted(user_id, None) for user_id in user_ids])

    async def commit(self, groups: Sequence[Sequence[Update]]) -> list[bool]:
        """Each group holds users of one shard, and lands whole, or not at all if one of them has changed."""
        commands = [commit_command(shard_of(group[0].record.user_id), group) for group in groups]
        return [bool(reply) for reply in await self._router.write(commands)]

    async def ask_priority(self, user_id: str, try_seconds: float) -> bytes:
        """Returns the request, as `Record.priority` will show it."""
        shard, priority = shard_of(user_id), new_priority(try_seconds)
        await self._router.one(_ASK_PRIORITY(shard.slot, [shard.user(user_id)], [keys.PRIORITY, priority]))
        return priority

    async def confirm(self, user_ids: Iterable[str]) -> None:
        """Returns once what was just read of these users would outlast a failover."""
        await self._router.confirm(set(map(shard_of, user_ids)))

    async def replace_profiles(
        self, profiles: Iterable[tuple[Record, Profile]], *, void_undo_records: bool = False
    ) -> None:
        """Skips a user who has changed or gone since the record was read, and fails no concurrent write."""
        commands = []
        for record, profile in profiles:
            shard = shard_of(record.user_id)
            fields = profile_fields(profile, record.last_us, record.pages)
            for number in record.undo_records if void_undo_records else ():
                fields += keys.UNDO + b"%d" % number, b""
            commands.append(_SET_PROFILE(shard.slot, [shard.user(record.user_id)], [record.revision, *fields]))
        await self._router.run(commands)

    async def page(self, user_id: str, limit: int, cursor: str | None) -> tuple[list[Basket], str | None]:
        shard = shard_of(user_id)
        names = [shard.user(user_id), shard.timeline(user_id)]
        found = await self._router.one(_PAGE(shard.slot, names, [_after(cursor) if cursor else "-", limit + 1]))
        entries = (decode_entry(member[TIME.size :].decode(), data) for member, data in found[:limit])
        baskets = [entry for entry in entries if isinstance(entry, Basket)]
        return baskets, base64.urlsafe_b64encode(found[limit - 1][0]).decode().rstrip("=") if found[limit:] else None

    async def ids(self, shards: Iterable[keys.Shard] = keys.SHARDS) -> AsyncIterator[list[str]]:
        """Every user once, in batches; also those who have only cancellations, muted items or exposures."""
        for shard in shards:
            start = b"-"
            while batch := await self._router.one(_ids_command(shard, start, _IDS_AT_ONCE)):
                yield [user_id.decode() for user_id in batch]
                start = b"(" + batch[-1]

    async def records(self) -> AsyncIterator[Record]:
        async for records in self.record_batches():
            for record in records:
                yield record

    async def record_batches(self) -> AsyncIterator[list[Record]]:
        async for user_ids in self.ids():
            async for records in self.records_of(user_ids):
                yield records

    async def changed_records(self, seen: Sequence[bytes | bytearray]) -> AsyncIterator[Record]:
        """Takes, for each shard, the revisions that were seen, joined. Gives the users who have another by now."""
        for shard, joined in zip(keys.SHARDS, map(bytes, seen), strict=True):
            known = {joined[at : at + keys.REVISION_BYTES] for at in range(0, len(joined), keys.REVISION_BYTES)}
            async for user_ids in self.ids([shard]):
                reads = [(shard.slot, ("HGET", shard.user(user_id), keys.REVISION)) for user_id in user_ids]
                revisions = zip(user_ids, await self._router.run(reads), strict=True)
                async for records in self.records_of([user_id for user_id, now in revisions if now not in known]):
                    for record in records:
                        yield record

    async def records_of(self, user_ids: Sequence[str]) -> AsyncIterator[list[Record]]:
        for start in range(0, len(user_ids), _RECORDS_AT_ONCE):
            records = await self.read_whole(user_ids[start : start + _RECORDS_AT_ONCE])
            yield [record for record in records if record.revision]

    async def count(self) -> int:
        """How many `ids` gives."""
        return sum(await self._router.run([(shard.slot, ("ZCARD", shard.users)) for shard in keys.SHARDS]))

    async def basket_counts(self, user_ids: Sequence[str]) -> dict[str, int]:
        """Of those users who have a basket."""
        shards = zip(user_ids, map(shard_of, user_ids), strict=True)
        sizes = await self._router.run([(shard.slot, ("ZCARD", shard.timeline(user_id))) for user_id, shard in shards])
        return {user_id: size for user_id, size in zip(user_ids, sizes, strict=True) if size}

    async def sample(self, count: int) -> list[tuple[str, int]]:
        """Of the first few users of each shard, those with the most baskets."""
        batches = await self._router.run([_ids_command(shard, b"-", _SAMPLED_PER_SHARD) for shard in keys.SHARDS])
        sizes = await self.basket_counts([user_id.decode() for batch in batches for user_id in batch])
        return sorted(sizes.items(), key=lambda user: (-user[1], user[0]))[:count]


def _ids_command(shard: keys.Shard, start: bytes, count: int) -> Command:
    return shard.slot, ("ZRANGEBYLEX", shard.users, start, "+", "LIMIT", 0, count)


def _after(cursor: str) -> bytes:
    try:
        entry = base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars=b"-_", validate=True)
    except ValueError:
        entry = b""
    if len(entry) <= TIME.size or entry[0]:  # any time before the year 4000 starts with a zero byte
        raise InvalidInputError("cursor", "must be the `next` of an earlier page")
    return b"(" + entry
