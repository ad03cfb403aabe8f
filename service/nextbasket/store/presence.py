"""Whether a Redis holds a store. Opening a `Store` would make one."""

from nextbasket.store import keys
from nextbasket.store.router import Router


async def store_exists(url: str, timeout_seconds: float) -> bool:
    router = Router(url, timeout_seconds, trust_durability=True, timed=lambda seconds: None, on_connect=_nothing)
    try:
        signs = [(keys.SHOP_SLOT, keys.FORMAT_KEY), *((shard.slot, shard.users) for shard in keys.SHARDS)]
        return any(await router.run([(slot, ("EXISTS", key)) for slot, key in signs]))
    finally:
        await router.close()


async def _nothing() -> None:
    pass
