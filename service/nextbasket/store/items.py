"""The catalogue in Redis. Each item is numbered by its last change, so that a worker reads only what is new to it."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from msgspec.structs import replace

from nextbasket.errors import InvalidInputError
from nextbasket.shop.item import ItemFacts, check_attributes
from nextbasket.shop.stored_item import StoredItem, pack_item, unpack_item
from nextbasket.store import keys
from nextbasket.store.router import Router
from nextbasket.store.scripts import Script

# ARGV holds triples: an id, the item as it was read, and the item to store ('' leaves it). Writes only if every item
# is still as it was read. Numbers keep up with the clock, so those lost in a failover are not used again. KEYS[3]
# keeps the numbers at which the last 10,000 writes began.
_WRITE = Script("""
for at = 1, #ARGV, 3 do
    if (redis.call('HGET', KEYS[1], ARGV[at]) or '') ~= ARGV[at + 1] then return 0 end
end
local now, last = redis.call('TIME'), redis.call('ZREVRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2] or '0'
local number = math.max(now[1] * 1000000 + now[2], tonumber(last))
for at = 1, #ARGV, 3 do
    if ARGV[at + 2] ~= '' then
        number = number + 1
        redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 2])
        redis.call('ZADD', KEYS[2], number, ARGV[at])
    end
end
redis.call('ZADD', KEYS[3], last, last)
redis.call('ZREMRANGEBYRANK', KEYS[3], 0, -10001)
return 1
""")
# Replies nil if the catalogue that the reader last saw is no earlier state of this one.
_READ = Script("""
local last = redis.call('ZREVRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2] or '0'
local after, seen = ARGV[1], ARGV[2]
if seen ~= '0' and tonumber(seen) ~= tonumber(last) and redis.call('ZCOUNT', KEYS[3], seen, seen) == 0 then
    return nil
end
local ids = redis.call('ZRANGEBYSCORE', KEYS[2], '(' .. after, '+inf', 'LIMIT', 0, ARGV[3])
if #ids == 0 then return {after, last, {}} end
return {redis.call('ZSCORE', KEYS[2], ids[#ids]), last, redis.call('HMGET', KEYS[1], unpack(ids))}
""")
_KEYS = [keys.ITEMS, keys.ITEM_CHANGES, keys.ITEM_WRITES]
_READ_AT_ONCE, _WRITTEN_AT_ONCE = 2_000, 500


class Cursor(NamedTuple):
    read_to: int = 0  # the number of the last change read
    latest: int = 0  # the number of the store's latest change at that time


class Page(NamedTuple):
    packed: list[bytes]
    cursor: Cursor
    restarted: bool  # Redis was emptied or lost a write, so the pages begin again with the first item


class CircleError(InvalidInputError):
    def __init__(self, item_ids: Sequence[str]) -> None:
        circle = " → ".join(map(repr, item_ids[:10]))
        super().__init__("replaced_by", f"These items would replace each other: {circle}.")
        self.item_ids = item_ids


class Items:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def update(
        self, changes: Sequence[ItemFacts], modified_us: int | None = None, exported_us: int | None = None
    ) -> None:
        """See `StoredItem.changed`. Raises InvalidInputError, before anything is stored, for a circle of successors
        or for attributes past their limits."""
        merged: dict[str, ItemFacts] = {}
        for number, change in enumerate(changes):
            if change.attributes:
                check_attributes(change, f"items[{number}].attributes")
            merged[change.item_id] = change.over(merged[change.item_id]) if change.item_id in merged else change
        successors = {item_id: each.replaced_by for item_id, each in merged.items() if each.replaced_by is not None}
        await self._read_chains(successors, successors)
        await self._edit(
            list(merged), lambda item: item.changed(merged[item.item_id], modified_us, exported_us), successors
        )

    async def name_from_orders(self, lines: Sequence[ItemFacts]) -> None:
        """Keeps the names and categories of an order file, for items that the catalogue gives none."""
        by_id = {line.item_id: line for line in lines}
        await self._edit(list(by_id), lambda item: item.named_in_orders(by_id[item.item_id]), {})

    async def remove(self, item_id: str) -> None:
        await self._edit([item_id], StoredItem.without_facts, {})

    async def restore(self, backup: Sequence[StoredItem]) -> None:
        """What is stored wins, so a successor that would close a circle is left out."""
        by_id = {item.item_id: item for item in backup}
        stored = await self._read([item_id for item_id, item in by_id.items() if item.replaced_by])
        gained = {
            item_id: by_id[item_id].replaced_by or ""
            for item_id, data in stored.items()
            if not data or unpack_item(data).replaced_by is None
        }
        while closing := await self._closing_a_circle(gained):
            by_id[closing] = replace(by_id[closing], replaced_by=None)
            del gained[closing]
        await self._edit(list(by_id), lambda item: item.filled_from(by_id[item.item_id]), {})

    async def all(self) -> AsyncIterator[list[StoredItem]]:
        """In batches. An item that changes meanwhile comes again."""
        async for page in self.pages(Cursor()):
            yield list(map(unpack_item, page.packed))

    async def pages(self, cursor: Cursor) -> AsyncIterator[Page]:
        """The items that changed after the cursor."""
        restarted = False
        while True:
            reply = await self._router.one(_READ(keys.SHOP_SLOT, _KEYS, [*cursor, _READ_AT_ONCE]))
            if reply is None:
                cursor, restarted = Cursor(), True
                continue
            read_to, latest, packed = reply
            cursor = Cursor(int(float(read_to)), int(float(latest)))
            yield Page(packed, cursor, restarted)
            if len(packed) < _READ_AT_ONCE:
                return
            restarted = False

    async def _edit(
        self, item_ids: Sequence[str], edit: Callable[[StoredItem], StoredItem], successors: Mapping[str, str]
    ) -> None:
        for start in range(0, len(item_ids), _WRITTEN_AT_ONCE):
            batch = item_ids[start : start + _WRITTEN_AT_ONCE]
            while not await self._try_edit(batch, edit, successors):
                pass  # another writer changed one of these items first

    async def _try_edit(
        self, item_ids: Sequence[str], edit: Callable[[StoredItem], StoredItem], successors: Mapping[str, str]
    ) -> bool:
        writes: list[str | bytes] = []
        for item_id, before in (await self._read(item_ids)).items():
            if (after := pack_item(edit(unpack_item(before) if before else StoredItem(item_id)))) != before:
                writes += item_id, before, after
        # The chains must still be as they were checked, or two writers could each add half of a circle.
        for item_id, before in (await self._read_chains(successors.keys() & item_ids, successors)).items():
            writes += item_id, before, b""
        (written,) = await self._router.write([_WRITE(keys.SHOP_SLOT, _KEYS, writes)])
        return bool(written)

    async def _closing_a_circle(self, successors: Mapping[str, str]) -> str | None:
        """One of the items whose new successor would."""
        try:
            await self._read_chains(successors, successors)
        except CircleError as circle:
            return min(successors.keys() & circle.item_ids, default=None)
        return None

    async def _read(self, item_ids: Sequence[str]) -> dict[str, bytes]:
        """Empty bytes for an item that is not stored."""
        stored = await self._router.one((keys.SHOP_SLOT, ("HMGET", keys.ITEMS, *item_ids))) if item_ids else []
        return {item_id: data or b"" for item_id, data in zip(item_ids, stored, strict=True)}

    async def _read_chains(self, starts: Iterable[str], successors: Mapping[str, str]) -> dict[str, bytes]:
        """The stored items on the chains from `starts`, once `successors` are set. Refuses a circle."""
        stored: dict[str, bytes] = {}
        links: dict[str, str | None] = {}
        reached = set(starts)
        while reached:
            stored |= await self._read([item_id for item_id in reached if item_id not in successors])
            for item_id in reached:
                data = stored.get(item_id)
                links[item_id] = unpack_item(data).replaced_by if data else successors.get(item_id)
            reached = {successor for item_id in reached if (successor := links[item_id]) and successor not in links}
        try:
            TopologicalSorter({item_id: [successor] for item_id, successor in links.items() if successor}).prepare()
        except CycleError as error:
            raise CircleError(error.args[1][::-1]) from None
        return stored
