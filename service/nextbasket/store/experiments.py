"""The experiments, and the orders of their customers. Exposures are written with the rest of a user, in `commits`."""

from collections.abc import AsyncIterator, Callable, Sequence
from typing import NamedTuple

import msgspec

from nextbasket.customers.baskets import Basket
from nextbasket.customers.exposures import Exposure
from nextbasket.experiments.experiment import Experiment
from nextbasket.experiments.outcomes import Order, order_of
from nextbasket.store import keys
from nextbasket.store.entries import decode_entry, timeline_member
from nextbasket.store.records import decode_exposures, exposed_member
from nextbasket.store.router import Router
from nextbasket.store.scripts import Command, Script

_REPLACE = Script("""
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
if ARGV[3] == '' then redis.call('HDEL', KEYS[1], ARGV[1]) else redis.call('HSET', KEYS[1], ARGV[1], ARGV[3]) end
return 1
""")
# The place in the timeline of the last basket that is read, then the exposures and the baskets from ARGV[1] on.
_EXPOSURES_AND_BASKETS = Script("""
local members = redis.call('ZRANGEBYLEX', KEYS[2], ARGV[1], '+', 'LIMIT', 0, ARGV[2])
local fields = {}
for n, member in ipairs(members) do fields[n] = 'b:' .. string.sub(member, 9) end
return {members[#members] or '', redis.call('HMGET', KEYS[1], ARGV[3], unpack(fields))}
""")
_EXPERIMENT = msgspec.json.Decoder(Experiment)
_IDS_AT_ONCE = 1_000
# These two bound the time for which one step holds Redis, and then the worker.
_USERS_AT_ONCE, _BASKETS_AT_ONCE = 16, 64


class Participant(NamedTuple):
    exposure: Exposure
    orders: list[Order]


class Experiments:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def all(self) -> list[Experiment]:
        """Newest first."""
        stored = await self._router.one((keys.SHOP_SLOT, ("HVALS", keys.EXPERIMENTS)))
        return sorted(map(_EXPERIMENT.decode, stored), key=lambda experiment: -experiment.started_us)

    async def find(self, names: Sequence[str]) -> list[Experiment | None]:
        stored = await self._router.one((keys.SHOP_SLOT, ("HMGET", keys.EXPERIMENTS, *names)))
        return [_EXPERIMENT.decode(data) if data else None for data in stored]

    async def add(self, experiment: Experiment) -> Experiment:
        """Returns the one that has the name afterwards: this one, or an older one."""
        return await self.change(experiment.name, lambda old: old or experiment) or experiment

    async def change(self, name: str, edit: Callable[[Experiment | None], Experiment | None]) -> Experiment | None:
        """Stores and returns what `edit` makes of the stored experiment, atomically. None stands for no experiment."""
        while True:
            old = await self._router.one((keys.SHOP_SLOT, ("HGET", keys.EXPERIMENTS, name)))
            new = edit(_EXPERIMENT.decode(old) if old else None)
            arguments = [name, old or b"", msgspec.json.encode(new) if new else b""]
            if (await self._router.write([_REPLACE(keys.SHOP_SLOT, [keys.EXPERIMENTS], arguments)]))[0]:
                return new

    async def user_ids(self, salt: str, batch_size: int) -> AsyncIterator[list[str]]:
        """The experiment's customers, in batches."""
        prefix = exposed_member(salt, "")
        for shard in keys.SHARDS:
            start, end = b"[" + prefix, b"(" + prefix + b"\xff"  # no UTF-8 text holds that byte
            while start:
                command = ("ZRANGEBYLEX", shard.exposed, start, end, "LIMIT", 0, _IDS_AT_ONCE)
                members = await self._router.one((shard.slot, command))
                for at in range(0, len(members), batch_size):
                    yield [member.removeprefix(prefix).decode() for member in members[at : at + batch_size]]
                start = b"(" + members[-1] if len(members) == _IDS_AT_ONCE else b""

    async def participants(self, salt: str, since_us: int) -> AsyncIterator[list[Participant]]:
        """The experiment's customers, in batches, with their orders from this time on."""
        async for user_ids in self.user_ids(salt, _USERS_AT_ONCE):
            found: dict[str, Participant] = {}
            starts = dict.fromkeys(user_ids, b"[" + timeline_member((since_us, "")))
            while starts:
                replies = await self._router.run([_read(user_id, start) for user_id, start in starts.items()])
                reading, starts = starts, {}
                for user_id, (last_member, (exposures, *stored)) in zip(reading, replies, strict=True):
                    if (exposure := decode_exposures(exposures).get(salt)) is None:  # forgotten or merged meanwhile
                        found.pop(user_id, None)
                        continue
                    entries = (decode_entry("", data) for data in stored)
                    orders = found.setdefault(user_id, Participant(exposure, [])).orders
                    orders += [order_of(entry) for entry in entries if isinstance(entry, Basket)]
                    if len(stored) == _BASKETS_AT_ONCE:
                        starts[user_id] = b"(" + last_member
            yield list(found.values())


def _read(user_id: str, start: bytes) -> Command:
    shard = keys.shard_of(user_id)
    names = [shard.user(user_id), shard.timeline(user_id)]
    return _EXPOSURES_AND_BASKETS(shard.slot, names, [start, _BASKETS_AT_ONCE, keys.EXPOSURES])
