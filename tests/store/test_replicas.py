import asyncio

import pytest

from nextbasket.engine import StoreRefusedError, StoreUnavailableError
from nextbasket.shop.item import ItemFacts
from tests.stores import basket, eventually, history, new, opened

WRITES = {
    "add": lambda engine: engine.add("anna", new("2", 1, "jam")),
    "cancel": lambda engine: engine.cancel("anna", "1"),
    "forget": lambda engine: engine.forget("anna"),
    "merge": lambda engine: engine.merge("anna", "ben"),
    "items": lambda engine: engine.update_items([ItemFacts("tea", available=False)]),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
async def test_neither_a_write_nor_its_repeat_is_acknowledged_while_the_replica_is_stalled(replicated, write):
    primary, replica = replicated
    async with opened(primary.url, timeout_seconds=0.4) as first, opened(primary.url, timeout_seconds=0.4) as second:
        await eventually(lambda: first.add("anna", new("1", 0, "tea")))
        replica.pause()
        for worker in (first, second, first):
            with pytest.raises(StoreUnavailableError):
                await write(worker)
        replica.resume()
    async with opened(primary.url) as engine:
        await write(engine)


async def test_a_stalled_replica_is_named_and_reads_go_on(replicated):
    primary, replica = replicated
    async with opened(primary.url) as engine, opened(primary.url, timeout_seconds=2) as impatient:
        await engine.add("anna", new("1", 0, "tea"))
        replica.pause()
        assert "none confirmed the write" in (await impatient.readiness()).store
        assert await history(impatient, "anna") == [basket("1", 0, "tea")]


async def test_what_was_acknowledged_is_on_the_replica_that_takes_over(replicated):
    primary, replica = replicated
    async with opened(primary.url) as engine:
        replica.pause()
        adding = asyncio.ensure_future(engine.add_many([(f"user-{n}", new("1", 0, "tea")) for n in range(50)]))
        await asyncio.sleep(0.2)
        assert not adding.done()
        replica.resume()
        await adding
        assert primary.client.info("commandstats")["cmdstat_wait"]["calls"] < 50
        primary.kill()
    replica.client.replicaof("NO", "ONE")
    async with opened(replica.url) as engine:
        assert (await engine.store_info()).baskets == 50
        assert (await engine.add("anna", new("1", 0, "tea"))).outcome == "stored"  # it has no replica to wait for


async def test_a_primary_that_denies_wait_is_refused_unless_trusted(replicated):
    primary, _ = replicated
    primary.client.execute_command("ACL", "SETUSER", "default", "-wait")
    async with opened(primary.url) as engine, opened(primary.url, trust_durability=True) as trusting:
        with pytest.raises(StoreRefusedError, match=r"\+wait"):
            await engine.add("anna", new("1", 0, "tea"))
        assert (await trusting.add("anna", new("2", 1, "tea"))).outcome == "stored"
