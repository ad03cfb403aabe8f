import asyncio

import pytest

from nextbasket.engine import StoreInfo
from nextbasket.jobs import bulk_edits
from nextbasket.jobs.importing import ImportReport, import_orders
from nextbasket.jobs.warming import warm_store
from nextbasket.shop.item import ItemFacts
from tests.planted import planted_histories
from tests.stores import as_new, assert_sound, basket, history, new, opened, orders_of

HISTORIES = planted_histories(users=40, baskets=4)


async def test_an_interrupted_import_is_finished_by_repeating_it(engine, monkeypatch, store_nodes):
    monkeypatch.setattr(bulk_edits, "_BATCH_LINES", 20)
    monkeypatch.setattr(bulk_edits, "_COMPACT_LINES", 200)

    def interrupt(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        await import_orders(engine, orders_of(HISTORIES), progress=interrupt)
    report = await import_orders(engine, orders_of(HISTORIES))
    assert min(report.stored, report.already_stored) > 0
    assert await import_orders(engine, orders_of(HISTORIES)) == ImportReport(already_stored=160)
    assert {user_id: baskets async for user_id, baskets in engine.histories()} == dict(HISTORIES)
    assert not any(node.client.xlen(key) for node in store_nodes for key in node.client.keys("*:log"))
    await assert_sound(engine)


async def test_an_import_beside_live_traffic_stores_each_basket_once(engine, other_worker):
    async def post():
        for user_id, baskets in HISTORIES:
            await other_worker.add_many([(user_id, as_new(baskets[2])), (user_id, new("live", 90, "tea"))])

    await asyncio.gather(post(), import_orders(engine, orders_of(HISTORIES)))
    assert await engine.store_info() == await other_worker.store_info() == StoreInfo(40, 200)
    await assert_sound(engine)


async def test_a_refund_in_the_file_cancels_and_an_older_file_does_not_undo_that(engine):
    older = orders_of([("anna", [basket("1", 0, "tea")]), ("ben", [basket("2", 0, "jam")])])
    await engine.add("anna", new("1", 0, "tea"))
    assert await import_orders(engine, orders_of([], [("anna", "1"), ("ben", "2")])) == ImportReport(cancelled=1)
    assert await import_orders(engine, older) == ImportReport(stay_cancelled=2)
    assert await engine.store_info() == StoreInfo(0, 0)


async def test_a_conflict_is_reported_and_overwritten_only_on_request(engine):
    await engine.add("anna", new("1", 0, "tea"))
    orders = orders_of([("anna", [basket("1", 0, "tea", "jam")])])
    assert await import_orders(engine, orders) == ImportReport(conflicts=[("anna", "1")])
    assert await history(engine, "anna") == [basket("1", 0, "tea")]
    assert await import_orders(engine, orders, overwrite=True) == ImportReport(amended=1)
    assert await history(engine, "anna") == [basket("1", 0, "tea", "jam")]


async def test_a_day_posted_under_another_id_is_a_likely_duplicate(engine):
    await engine.add_many([("anna", new("web-1", 0.5, "tea")), ("anna", new("web-2", 1.5, "jam"))])
    orders = orders_of([("anna", [basket("1", 0, "tea"), basket("2", 1.5, "jam"), basket("3", 2, "rye")])])
    likely, certain = ("anna", "1", "web-1"), ("anna", "2", "web-2")
    assert await import_orders(engine, orders, skip_duplicates=True) == ImportReport(
        stored=1, duplicates_skipped=[likely, certain]
    )
    assert await import_orders(engine, orders) == ImportReport(
        stored=1, already_stored=1, duplicates_stored=[likely], duplicates_skipped=[certain]
    )


async def test_names_in_an_order_file_fill_only_the_gaps_of_the_catalogue(redis_url, models_dir):
    in_orders = [ItemFacts(item_id, "From the file", "filed") for item_id in ("tea", "soup", "jam")]
    async with opened(redis_url, models_dir) as engine:
        await engine.update_items([ItemFacts("tea", "Green tea")])
        await import_orders(engine, orders_of([], items=in_orders))
        await engine.live_shop.catch_up()
        async with opened(redis_url, models_dir) as later:
            expected = [ItemFacts("tea", "Green tea", "filed"), ItemFacts("soup", "Soup", "meals"), in_orders[2]]
            assert engine.items(["tea", "soup", "jam"]) == later.items(["tea", "soup", "jam"]) == expected


async def test_other_processes_make_the_same_profiles(redis_url, models_dir):
    async with opened(redis_url, models_dir) as engine:
        await import_orders(engine, orders_of(HISTORIES), processes=1)
        assert await warm_store(engine) == 0
        await assert_sound(engine)
