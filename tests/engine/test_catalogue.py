import asyncio

import pytest

from nextbasket.errors import InvalidInputError
from nextbasket.jobs.backups import restore_backup, write_backup
from nextbasket.shop.catalogue import BLOCK_ROWS
from nextbasket.shop.item import ItemFacts
from tests.stores import new, opened

CARD = {"url": "/tea", "sizes": [], "extra": {}, "weight": 1.0, "id": 2**63 - 1, "note": None}
TEA = ItemFacts("tea", "Tea", "Drinks", None, None, ("Drinks", "Sale"), 3.1, CARD, "teas", "chai", 2.0, ("north",))


async def successors(engine, *item_ids):
    await engine.live_shop.catch_up()
    return [facts and facts.replaced_by for facts in engine.items(item_ids)]


async def test_every_fact_and_every_removal_reaches_other_workers(engine, other_worker):
    await engine.update_items([TEA, ItemFacts("rye", "Rye")])
    await other_worker.live_shop.catch_up()
    await engine.remove_item("rye")
    await other_worker.live_shop.catch_up()
    assert other_worker.items(["tea", "rye"]) == [TEA, None]


async def test_concurrent_changes_to_one_item_are_all_kept(engine, other_worker):
    changes = [ItemFacts("tea", **{name: value}) for name, value in TEA.given().items() if name != "category"]
    await asyncio.gather(*((engine, other_worker)[n % 2].update_items([each]) for n, each in enumerate(changes)))
    await engine.live_shop.catch_up()
    assert engine.items(["tea"]) == [TEA]


async def test_an_older_change_undoes_only_what_no_newer_one_set(engine):
    await engine.update_items([ItemFacts("tea", available=False)], modified_us=20)
    await engine.update_items([ItemFacts("tea", "Tea", available=True)], modified_us=10)
    assert engine.items(["tea"]) == [ItemFacts("tea", "Tea", available=False)]


async def test_a_circle_of_successors_is_refused_with_nothing_stored(engine):
    await engine.update_items([ItemFacts("a", replaced_by="b"), ItemFacts("b", replaced_by="c")])
    filler = [ItemFacts(f"item-{n}") for n in range(600)]
    for circle in (ItemFacts("c", replaced_by="a"), ItemFacts("d", replaced_by="d")):
        with pytest.raises(InvalidInputError, match="replace each other"):
            await engine.update_items([*filler, circle])
    assert await successors(engine, "a", "b", "c", "item-0") == ["b", "c", None, None]
    await engine.update_items([ItemFacts("c", replaced_by="a"), *filler, ItemFacts("b", replaced_by="")])
    assert await successors(engine, "a", "b", "c") == ["b", None, "a"]


async def test_two_workers_cannot_each_store_half_of_a_circle(engine, other_worker):
    halves = (
        engine.update_items([ItemFacts("a", replaced_by="b")]),
        other_worker.update_items([ItemFacts("b", replaced_by="a")]),
    )
    await asyncio.gather(*halves, return_exceptions=True)
    assert await successors(engine, "a", "b") in (["b", None], [None, "a"])


async def test_a_worker_drops_facts_that_redis_no_longer_has(engine, other_worker, store_nodes):
    await engine.update_items([ItemFacts("tea", available=False), ItemFacts("rye", "Rye", available=False)])
    for node in store_nodes:
        node.client.flushall()
    await other_worker.update_items([ItemFacts("rye", price=2.0)])
    await engine.live_shop.catch_up()
    assert engine.items(["tea", "rye"]) == [None, ItemFacts("rye", price=2.0)]
    assert not engine.live_shop.shop.catalogue.hidden.any()


async def test_facts_removals_and_their_times_survive_a_backup(redis_url, start_redis, models_dir, tmp_path):
    async with opened(redis_url, models_dir) as source, opened(start_redis().url, models_dir) as copy:
        await source.update_items([TEA, ItemFacts("curry", name="")], modified_us=20)
        await source.remove_item("soup")
        await write_backup(source, tmp_path / "backup")
        await restore_backup(copy, tmp_path / "backup")
        await copy.update_items([ItemFacts("tea", price=1.0)], modified_us=10)
        assert copy.items(["tea", "curry", "soup"]) == [TEA, ItemFacts("curry", None, "meals"), None]


async def test_a_search_of_a_large_catalogue_follows_its_changes(redis_url):
    async def found(text):
        return [item.item_id for item in await engine.search_items(text, 3)]

    async with opened(redis_url) as engine:
        await engine.update_items([ItemFacts(f"n{n}", "Großes Glas") for n in range(BLOCK_ROWS + 100)])
        await engine.add("anna", new("1", 0, "n4150"))
        assert (await found("GROSSES la"))[0] == "n4150"
        assert await found("glas n4195") == ["n4195"]
        await engine.update_items([ItemFacts("n4195", "Tasse", categories=("Küche", "Sale")), ItemFacts("new", "Glas")])
        await engine.remove_item("n4194")
        assert [await found(text) for text in ("glas n4195", "sale", "new", "n4194")] == [[], ["n4195"], ["new"], []]
