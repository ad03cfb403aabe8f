"""The catalogue, with each item numbered by its last change so that a worker reads only what is new to it."""

from collections.abc import AsyncIterator, Sequence

import msgspec

from nextbasket.shop.catalogue import ItemFacts
from nextbasket.store import keys
from nextbasket.store.router import Router, Script

# Numbers keep up with the clock, so that those of changes lost in a failover are not used again.
_UPDATE = Script("""
local now, last = redis.call('TIME'), redis.call('ZREVRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2]
local number = math.max(now[1] * 1000000 + now[2], tonumber(last or 0))
for _, news in ipairs(cmsgpack.unpack(ARGV[1])) do
    local stored = redis.call('HGET', KEYS[1], news.i)
    local item, changed = stored and cmsgpack.unpack(stored) or {}, false
    for field, value in pairs(news) do
        changed = changed or item[field] ~= value
        item[field] = value
    end
    if changed then
        number = number + 1
        redis.call('HSET', KEYS[1], news.i, cmsgpack.pack(item))
        redis.call('ZADD', KEYS[2], number, news.i)
    end
end
""")
_READ = Script("""
local changes = redis.call('ZRANGEBYSCORE', KEYS[2], '(' .. ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2])
local reply = {changes[#changes] or redis.call('ZREVRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2] or 0}
for at = 1, #changes, 2 do reply[#reply + 1] = redis.call('HGET', KEYS[1], changes[at]) end
return reply
""")
_KEYS = [keys.ITEMS, keys.ITEM_CHANGES]
_AT_ONCE = 1_000


class StoredItem(msgspec.Struct, omit_defaults=True):
    """What the shop said of an item, and apart from that, what its order files happened to call it."""

    item_id: str = msgspec.field(name="i")
    name: str | None = msgspec.field(default=None, name="n")
    category: str | None = msgspec.field(default=None, name="c")
    available: bool | None = msgspec.field(default=None, name="a")
    recommendable: bool | None = msgspec.field(default=None, name="r")
    hinted_name: str | None = msgspec.field(default=None, name="hn")
    hinted_category: str | None = msgspec.field(default=None, name="hc")

    @property
    def said(self) -> ItemFacts:
        return ItemFacts(self.item_id, self.name, self.category, self.available, self.recommendable)

    @property
    def hinted(self) -> ItemFacts | None:
        if self.hinted_name is None and self.hinted_category is None:
            return None
        return ItemFacts(self.item_id, self.hinted_name, self.hinted_category)


_ITEM = msgspec.msgpack.Decoder(StoredItem)


class Items:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def update(self, facts: Sequence[ItemFacts]) -> None:
        await self.merge([StoredItem(f.item_id, f.name, f.category, f.available, f.recommendable) for f in facts])

    async def hint(self, facts: Sequence[ItemFacts]) -> None:
        await self.merge([StoredItem(f.item_id, hinted_name=f.name, hinted_category=f.category) for f in facts])

    async def merge(self, items: Sequence[StoredItem]) -> None:
        """A field that is None keeps its value."""
        for start in range(0, len(items), _AT_ONCE):
            batch = msgspec.msgpack.encode(items[start : start + _AT_ONCE])
            await self._router.one(_UPDATE(keys.SHOP_SLOT, _KEYS, [batch]))

    async def changes(self, after: int = 0) -> AsyncIterator[tuple[int, list[StoredItem]]]:
        """Batches of the items changed after this number, each with the number reached."""
        while True:
            reached, *items = await self._router.one(_READ(keys.SHOP_SLOT, _KEYS, [after, _AT_ONCE]))
            if int(reached) < after:  # Redis has gone back to an earlier state
                after = 0
                continue
            after = int(reached)
            yield after, [_ITEM.decode(item) for item in items]
            if len(items) < _AT_ONCE:
                return
