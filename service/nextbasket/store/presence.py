"""Whether a Redis holds a store. Opening a `Store` would make one."""

from nextbasket.store import keys
from nextbasket.store.router import Router


async def store_exists(url: str, timeout_seconds: float) -> bool:
    router = Router(url, timeout_seconds, trust_durability=True, timed=lambda seconds: None, on_connect=_nothing)
    try:
        return bool(await router.one((keys.SHOP_SLOT, ("EXISTS", keys.FORMAT_KEY))))
    finally:
        await router.close()


async def _nothing() -> None:
    pass
