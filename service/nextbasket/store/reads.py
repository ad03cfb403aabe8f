"""The commands that read a user. Each is one command, and so sees the user as they stood at one moment."""

from collections.abc import Collection
from typing import Any, NamedTuple

from nextbasket.customers.baskets import SortKey
from nextbasket.store import keys
from nextbasket.store.entries import timeline_member
from nextbasket.store.keys import shard_of
from nextbasket.store.records import Record, decode_record
from nextbasket.store.scripts import Command, Script

# Names and values: of the fields from ARGV[3] on, and of the baskets from ARGV[1] on with their undo records.
_WITH_LAST_BASKETS = Script("""
local found = {}
local function add(name)
    found[#found + 1] = name
    found[#found + 1] = redis.call('HGET', KEYS[1], name)
end
for at = 3, #ARGV do add(ARGV[at]) end
local count = redis.call('ZCARD', KEYS[2])
local first = count - math.min(redis.call('ZLEXCOUNT', KEYS[2], ARGV[1], '+'), tonumber(ARGV[2]))
for n, member in ipairs(redis.call('ZRANGE', KEYS[2], first, count)) do
    add('b:' .. string.sub(member, 9))
    add('u:' .. (first + n))
end
return found
""")
_PLAIN_FIELDS = (keys.REVISION, keys.HEAD, keys.TAIL, keys.MUTED, keys.MERGES, keys.EXPOSURES, keys.PRIORITY)


class Wanted(NamedTuple):
    """What to read of a user, besides their profile, muted items, exposures and unfinished merges."""

    user_id: str
    basket_ids: Collection[str] | None = ()  # None: the whole user
    pages: Collection[int] = ()
    since: SortKey | None = None  # also the baskets from this one on
    most: int = 0  # but only the last so many of them
    marks: bool = False  # of departures


def read_command(wanted: Wanted) -> Command:
    shard = shard_of(wanted.user_id)
    user_key = shard.user(wanted.user_id)
    if wanted.basket_ids is None:
        return shard.slot, ("HGETALL", user_key)
    fields = [*_PLAIN_FIELDS, *(keys.BASKET + basket_id.encode() for basket_id in wanted.basket_ids)]
    fields += map(keys.PAGES.__getitem__, wanted.pages)
    if wanted.since is None:
        return shard.slot, ("HMGET", user_key, *fields)
    arguments = [b"[" + timeline_member(wanted.since), wanted.most, *fields]
    return _WITH_LAST_BASKETS(shard.slot, [user_key, shard.timeline(wanted.user_id)], arguments)


def record_from(wanted: Wanted, command: Command, reply: list[Any]) -> Record:
    _, (name, _, *fields) = command
    pairs = zip(fields, reply, strict=True) if name == "HMGET" else zip(reply[::2], reply[1::2], strict=True)
    return decode_record(wanted.user_id, dict(pairs), whole=wanted.basket_ids is None)
