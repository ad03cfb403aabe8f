"""Who runs `nextbasket maintain` now, and how its last run went. Times are by the clock of Redis, not of a host."""

from datetime import UTC, datetime

import msgspec

from nextbasket.store import keys
from nextbasket.store.maintenance_status import MaintenanceState, MaintenanceStatus
from nextbasket.store.router import Router
from nextbasket.store.scripts import Script

LEASE_SECONDS = 20  # a run that has not renewed its lease for this long is taken for dead

_NOW = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local holder, renewed = unpack(redis.call('HMGET', KEYS[1], 'holder', 'renewed'))
local held = holder and math.abs(now - renewed) < tonumber(ARGV[1])
"""
_TAKE = Script(f"""{_NOW}
if held then return renewed end
redis.call('HSET', KEYS[1], 'holder', ARGV[2], 'renewed', now, 'started', now)
""")
_RENEW = Script(f"""{_NOW}
if holder ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], 'renewed', now)
return 1
""")
_FINISH = Script(f"""{_NOW}
if holder ~= ARGV[2] then return end
redis.call('HDEL', KEYS[1], 'holder')
redis.call('HSET', KEYS[1], 'failures', ARGV[3])
if ARGV[3] == '{{}}' then redis.call('HSET', KEYS[1], 'succeeded', now) end
""")
_READ = Script(f"""{_NOW}
return {{holder, held, unpack(redis.call('HMGET', KEYS[1], 'started', 'succeeded', 'failures'))}}
""")


class Maintenance:
    """`token` is a run's own random name."""

    def __init__(self, router: Router) -> None:
        self._router = router

    async def take_lease(self, token: str) -> bytes | None:
        """None if this run now has it. Otherwise the time of the other run's last renewal, to compare."""
        renewed: bytes | None = await self._router.one(_TAKE(keys.SHOP_SLOT, [keys.MAINTENANCE], _words(token)))
        return renewed

    async def renew_lease(self, token: str) -> bool:
        """False if another run has taken over."""
        return bool(await self._router.one(_RENEW(keys.SHOP_SLOT, [keys.MAINTENANCE], _words(token))))

    async def finish(self, token: str, failures: dict[str, str]) -> None:
        await self._router.one(
            _FINISH(keys.SHOP_SLOT, [keys.MAINTENANCE], _words(token, msgspec.json.encode(failures)))
        )

    async def status(self) -> MaintenanceStatus | None:
        """None before the first run."""
        reply = await self._router.one(_READ(keys.SHOP_SLOT, [keys.MAINTENANCE], _words()))
        holder, held, started, succeeded, encoded = reply
        if not started:
            return None
        failures = msgspec.json.decode(encoded or b"{}", type=dict[str, str])
        state: MaintenanceState = "failed" if failures else "succeeded"
        if holder:
            state = "running" if held else "interrupted"
        return MaintenanceStatus(state, _moment(started), _moment(succeeded) if succeeded else None, failures)


def _words(*more: str | bytes) -> list[int | str | bytes]:
    return [round(LEASE_SECONDS * 1000), *more]


def _moment(milliseconds: bytes) -> datetime:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC)
