"""The version of the store's layout, and the first and last step of an upgrade from an older one."""

from collections.abc import Mapping

import msgspec

from nextbasket.shop.counts import Counts
from nextbasket.store import keys
from nextbasket.store.errors import StoreRefusedError
from nextbasket.store.ledger import POSITIONS, Position, encode_table
from nextbasket.store.router import Router
from nextbasket.store.scripts import Script

_CURRENT, _OLD, _UPGRADING = b"%d" % keys.FORMAT, b"1", b"1 to %d" % keys.FORMAT

_REPLACE = Script("""
if (redis.call('GET', KEYS[1]) or '') == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2]) end
return redis.call('GET', KEYS[1])
""")
_FINISH = Script("""
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return end
redis.call('UNLINK', KEYS[2])
for at = 3, #ARGV, 2 do redis.call('HSET', KEYS[2], ARGV[at], ARGV[at + 1]) end
redis.call('SET', KEYS[1], ARGV[2])
""")


class Formats:
    def __init__(self, router: Router) -> None:
        self._router = router

    async def needs_upgrade(self) -> bool:
        """Gives an empty store the current format, and refuses a newer one. For use while connecting too."""
        (found,) = await self._router.route([(keys.SHOP_SLOT, ("GET", keys.FORMAT_KEY))])
        if found is None:
            (found,) = await self._router.route([_REPLACE(keys.SHOP_SLOT, [keys.FORMAT_KEY], [b"", _CURRENT])])
        if found not in (_CURRENT, _OLD, _UPGRADING):
            raise StoreRefusedError(
                f"This Redis holds data in format {found.decode()}, and this release reads format {keys.FORMAT}; "
                "upgrade nextbasket."
            )
        return bool(found != _CURRENT)

    async def begin_upgrade(self) -> None:
        """From now on the first release refuses to connect."""
        await self._router.one(_REPLACE(keys.SHOP_SLOT, [keys.FORMAT_KEY], [_OLD, _UPGRADING]))

    async def finish_upgrade(self, counts: Counts, positions: Mapping[int, Position]) -> None:
        """Replaces the snapshot of the counts and sets the format in one step, unless another process has done so."""
        words = [_UPGRADING, _CURRENT, POSITIONS, msgspec.msgpack.encode(positions)]
        for name, table in counts.items():
            words += name, encode_table(table)
        await self._router.one(_FINISH(keys.SHOP_SLOT, [keys.FORMAT_KEY, keys.COUNTS], words), patient=True)
