import asyncio
from contextlib import contextmanager

import numpy as np

from nextbasket.engine import StoreInfo, live_shop
from nextbasket.shop.item import ItemFacts
from nextbasket.store import keys, ledger
from tests.stores import assert_sound, eventually, new, opened


async def figures(engine, *item_ids):
    await engine.live_shop.catch_up()
    shop = engine.live_shop.shop
    return shop.market.figures(shop.items.register(item_ids))


def log_entries(nodes):
    return sum(node.client.xlen(key) for node in nodes for key in node.client.keys("*:log"))


async def test_a_worker_counts_its_own_write_at_once_and_only_once(engine):
    await engine.add("anna", new("1", 0, "tea"))
    await engine.live_shop.see_own_writes()
    assert engine.live_shop.shop.market.baskets == 1
    assert await engine.store_info() == StoreInfo(1, 1)


async def test_a_worker_follows_the_others_by_itself(store_url, other_worker):
    async with opened(store_url, poll_seconds=0.01) as engine:
        await other_worker.add("anna", new("1", 0, "tea"))
        await other_worker.update_items([ItemFacts("tea", available=False)])

        async def seen():
            return engine.live_shop.shop.market.baskets == 1 and engine.items(["tea"])[0]

        assert await eventually(seen) == ItemFacts("tea", available=False)


async def test_a_worker_that_missed_trimmed_entries_loads_the_snapshot(engine, other_worker, store_nodes, monkeypatch):
    monkeypatch.setattr(ledger, "_ENTRIES_AT_ONCE", 2)
    for n in range(9):
        await other_worker.add("anna", new(str(n), n, "tea"))
        await other_worker.live_shop.catch_up()
        if n == 4:
            await other_worker.store.ledger.trim(await other_worker.store.ledger.compact())
    assert log_entries(store_nodes) == 4
    assert np.array_equal(await figures(engine, "tea"), await figures(other_worker, "tea"))
    await assert_sound(engine)


async def test_a_compaction_that_is_overtaken_or_never_trimmed_doubles_no_count(engine, other_worker, monkeypatch):
    await engine.add("anna", new("1", 0, "tea"))
    changes = engine.store.ledger.changes

    async def overtaken(after):
        reading = await changes(after)
        await other_worker.store.ledger.compact()
        return reading

    monkeypatch.setattr(engine.store.ledger, "changes", overtaken)
    await engine.store.ledger.compact()
    await other_worker.store.ledger.compact()
    await assert_sound(other_worker)


async def test_long_logs_are_compacted_and_trimmed(engine, store_nodes, monkeypatch):
    for name in ("_COMPACT_BYTES", "_COMPACT_BYTES_PER_ITEM", "_TRIM_GRACE_SECONDS"):
        monkeypatch.setattr(live_shop, name, 0)
    await engine.add_many([(f"user-{n}", new("1", n, "tea")) for n in range(20)])
    await engine.live_shop.catch_up()
    assert log_entries(store_nodes) > 0
    await engine.live_shop.tidy()
    assert log_entries(store_nodes) == 0
    await assert_sound(engine)


async def test_cancelling_the_latest_days_brings_older_days_back_into_the_trends(store_url, engine):
    await engine.add_many([(f"user-{n % 2}", new(str(n), n, f"item-{n % 3}")) for n in range(66)])
    await engine.store.ledger.trim(await engine.store.ledger.compact())
    await engine.live_shop.catch_up()
    await engine.forget("user-1")
    async with opened(store_url) as fresh:
        assert np.array_equal(await figures(engine, "item-0", "item-1"), await figures(fresh, "item-0", "item-1"))


async def test_a_worker_starts_again_when_redis_is_emptied(engine, store_nodes):
    await engine.add("anna", new("1", 0, "tea"))
    await engine.update_items([ItemFacts("tea", "Tea"), ItemFacts("rye", "Rye")])
    assert await engine.store_info() == StoreInfo(1, 1)
    for node in store_nodes:
        node.client.flushall()
    await engine.update_items([ItemFacts("jam", "Jam")])
    assert await engine.store_info() == StoreInfo(0, 0)
    assert engine.items(["jam"]) == [ItemFacts("jam", "Jam")]
    assert any(node.client.keys(keys.FORMAT_KEY) for node in store_nodes)


@contextmanager
def lost_afterwards(nodes, pattern):
    """Takes these keys back to how they were, as a failover or a crash before the sync would."""
    saved = [{key: node.client.dump(key) for key in node.client.keys(pattern)} for node in nodes]
    yield
    for node, dumps in zip(nodes, saved, strict=True):
        for key in node.client.keys(pattern):
            node.client.delete(key)
        for key, data in dumps.items():
            node.client.restore(key, 0, data)


async def test_a_write_that_redis_lost_and_got_again_counts_once(engine, other_worker, store_nodes):
    await engine.add("anna", new("1", 0, "tea"))
    with lost_afterwards(store_nodes, "*"):
        await engine.add("anna", new("2", 1, "tea"))
        assert await engine.store_info() == StoreInfo(1, 2)
    await asyncio.sleep(0.002)  # a log entry's id is the millisecond
    await other_worker.add("anna", new("2", 1, "tea"))
    assert await engine.store_info() == StoreInfo(1, 2)


async def test_logs_are_not_trimmed_for_a_snapshot_that_redis_lost(engine, store_nodes):
    await engine.add("anna", new("1", 0, "tea"))
    with lost_afterwards(store_nodes, keys.COUNTS):
        positions = await engine.store.ledger.compact()
    await engine.store.ledger.trim(positions)
    await assert_sound(engine)


async def test_a_catalogue_change_that_follows_a_lost_one_reaches_every_worker(engine, other_worker, store_nodes):
    with lost_afterwards(store_nodes, "*"):
        await engine.update_items([ItemFacts("tea", "Tea")])
    await other_worker.update_items([ItemFacts("jam", available=False)])
    await engine.live_shop.catch_up()
    assert engine.items(["jam"]) == [ItemFacts("jam", available=False)]


async def test_counts_follow_when_the_clock_of_redis_has_gone_back(engine, store_nodes):
    log = keys.shard_of("anna").log
    await engine.add("anna", new("1", 0, "tea"))
    (node,) = (node for node in store_nodes if node.client.keys(log))
    node.client.execute_command("XSETID", log, f"{2**42}-0")  # as if an entry had been made in the year 2109
    for n in (2, 3):
        await engine.add("anna", new(str(n), n, "tea"))
        await engine.store.ledger.trim(await engine.store.ledger.compact())
        assert await engine.store_info() == StoreInfo(1, n)
    await assert_sound(engine)


async def test_a_catalogue_field_left_out_keeps_its_value(engine, other_worker):
    many = [ItemFacts(f"item-{n}", "é" * (1 + n % 400)) for n in range(2_500)]
    await engine.update_items([ItemFacts("007", "Tea", "drinks", recommendable=False), *many])
    await other_worker.update_items([ItemFacts("007", available=False), ItemFacts("007", category="leaves")])
    assert other_worker.items(["007", "7"]) == [ItemFacts("007", "Tea", "leaves", False, False), None]
    assert other_worker.items([item.item_id for item in many]) == many
