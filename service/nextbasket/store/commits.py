"""The one script through which users change."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from nextbasket.customers.baskets import Basket
from nextbasket.customers.exposures import Exposures
from nextbasket.customers.pages import is_paged, may_have_pages
from nextbasket.shop.counts import total
from nextbasket.store import keys
from nextbasket.store.departures import bucket_range, mark_of
from nextbasket.store.entries import encode_entry, timeline_member
from nextbasket.store.profile_fields import profile_fields
from nextbasket.store.records import Record, Update, exposed_member
from nextbasket.store.scripts import Command, Script

# Redis never undoes half a script, so every check comes first. A full Redis refuses only a script's first write.
_COMMIT = Script("""
local users, at = (#KEYS - 5) / 2, 2
for user = 1, users do
    local revision, marks, from, to = unpack(ARGV, at, at + 3)
    if (redis.call('HGET', KEYS[4 + 2 * user], 'r') or '') ~= revision then return 0 end
    if marks ~= '' and redis.call('ZLEXCOUNT', KEYS[4], from, to) ~= tonumber(marks) then return 0 end
    at = at + 4
end
while at <= #ARGV do
    local last = at + 2 + ARGV[at + 2]
    redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
    at = last + 1
end
if ARGV[1] ~= '' then
    redis.call('HSET', KEYS[2], 'last', redis.call('XADD', KEYS[1], '*', 'c', ARGV[1]))
end
return 1
""")
_USERS_KEY, _DEPARTURES_KEY, _EXPOSED_KEY = 3, 4, 5
_MAX_WORDS = 1_000  # Lua unpacks at most 8,000 values; even, so that pairs stay together

_Step = tuple[str, int, list[Any]]  # a command, its key's place in KEYS, and its other words


def commit_command(shard: keys.Shard, updates: Sequence[Update]) -> Command:
    """Applies all of these updates to users of one shard, with one entry in its log, or none of them."""
    changes = [update.counts for update in updates if update.counts]
    counts = changes[0] if len(changes) == 1 else total(changes)
    names = [shard.log, shard.log_ends, shard.users, shard.departures, shard.exposed]
    arguments: list[Any] = [msgspec.msgpack.encode(counts) if counts else b""]
    arguments += chain.from_iterable(_conditions(update.record) for update in updates)
    for update in updates:
        names += shard.user(update.record.user_id), shard.timeline(update.record.user_id)
        for command, key, words in _steps(update, user_key=len(names) - 1, timeline_key=len(names)):
            for start in range(0, len(words) or 1, _MAX_WORDS):
                part = words[start : start + _MAX_WORDS]
                arguments += command, key, len(part), *part
    return _COMMIT(shard.slot, names, arguments)


def _conditions(record: Record) -> tuple[bytes | int, ...]:
    """A departure changes no revision where the user is unknown, so an edit that read the marks needs their number."""
    if record.revision or record.marks is None:
        return record.revision, b"", b"", b""
    return record.revision, len(record.marks), *bucket_range(record.user_id)


def _steps(update: Update, user_key: int, timeline_key: int) -> Iterator[_Step]:
    record = update.record
    if update.erase:
        yield from (("DEL", user_key, []), ("DEL", timeline_key, []), ("ZREM", _USERS_KEY, [record.user_id]))
        yield from _exposed_steps(record, {})
        if update.departure:
            yield "ZADD", _DEPARTURES_KEY, [0, mark_of(record.user_id, update.departure)]
        return
    kept = b"" if update.changes_prefix else record.prefix_revision
    fields: list[Any] = [keys.REVISION, kept + os.urandom(keys.REVISION_BYTES - len(kept))]
    dropped = [keys.PRIORITY] if record.priority else []
    entered: list[Any] = []
    left = []
    for basket_id, entry in update.entries.items():
        fields += keys.BASKET + basket_id.encode(), encode_entry(entry)
        if isinstance(old := record.entries.get(basket_id), Basket):
            left.append(timeline_member(old.order))
        if isinstance(entry, Basket):
            entered += 0, timeline_member(entry.order)
    if update.profile is not None:
        fields += profile_fields(update.profile, update.last_us, update.pages)
    elif update.drop_profile:
        dropped += keys.HEAD, keys.TAIL
    unpaged = update.drop_profile or (update.profile and not is_paged(update.profile.head))
    if unpaged and record.profile and may_have_pages(record.profile.head):
        dropped += keys.PAGES
    named = {keys.MUTED: update.muted, keys.MERGES: update.merges, keys.EXPOSURES: update.exposures}
    optional = {name: value for name, value in named.items() if value is not None}
    undo_records = {keys.UNDO + b"%d" % number: value for number, value in update.undo_records.items()}
    for name, value in (optional | undo_records).items():
        if value:
            fields += name, msgspec.msgpack.encode(value)
        else:
            dropped.append(name)
    steps: list[_Step] = [
        ("HSET", user_key, fields),
        ("HDEL", user_key, dropped),
        ("ZREM", timeline_key, left),
        ("ZADD", timeline_key, entered),
        ("ZADD", _USERS_KEY, [] if record.revision else [0, record.user_id]),
    ]
    yield from (step for step in steps if step[2])
    if update.exposures is not None:
        yield from _exposed_steps(record, update.exposures)


def _exposed_steps(record: Record, exposures: Exposures) -> Iterator[_Step]:
    for salt in record.exposures.keys() - exposures.keys():
        yield "ZREM", _EXPOSED_KEY, [exposed_member(salt, record.user_id)]
    for salt in exposures.keys() - record.exposures.keys():
        yield "ZADD", _EXPOSED_KEY, [0, exposed_member(salt, record.user_id)]
