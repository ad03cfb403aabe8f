from nextbasket.engine import live_shop
from nextbasket.shop.item import ItemFacts
from tests.stores import eventually, new, opened


def commands_run(nodes):
    stats = [node.client.info("commandstats") for node in nodes]
    return sum(stat["calls"] for each in stats for name, stat in each.items() if name != "cmdstat_info")


async def test_a_worker_with_nothing_to_follow_sends_one_command(engine, store_url, store_nodes):
    async with opened(store_url) as other:
        await other.add("anna", new("1", 0, "tea"))
    await engine.live_shop.follow()
    assert engine.live_shop.shop.market.baskets == 1
    before = commands_run(store_nodes)
    await engine.live_shop.follow()
    assert commands_run(store_nodes) == before + 1


async def test_a_worker_follows_a_flush_and_what_is_written_after_it(engine, other_worker, store_nodes):
    async def follows(baskets, facts):
        await engine.live_shop.follow()
        return (engine.live_shop.shop.market.baskets, engine.items(["tea"])[0]) == (baskets, facts)

    await other_worker.add("anna", new("1", 0, "tea"))
    await other_worker.update_items([gone := ItemFacts("tea", available=False)])
    await eventually(lambda: follows(1, gone))
    for node in store_nodes:
        node.client.flushall()
    await other_worker.add_many([(user_id, new("1", 0, "jam")) for user_id in ("ben", "cy")])
    await eventually(lambda: follows(2, None))


async def test_a_write_that_was_never_marked_is_found_later(engine, other_worker, monkeypatch):
    monkeypatch.setattr(other_worker.store.changes, "mark_soon", lambda slots: None)
    await other_worker.add("anna", new("1", 0, "tea"))
    await engine.live_shop.follow()
    assert engine.live_shop.shop.market.baskets == 0
    monkeypatch.setattr(live_shop, "_READ_ALL_SECONDS", 0)
    await engine.live_shop.follow()
    assert engine.live_shop.shop.market.baskets == 1
