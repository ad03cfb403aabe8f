"""Users who have bought more different items than a write should handle at once."""

import random

import pytest

from nextbasket.customers.pages import PAGED_ITEMS
from nextbasket.jobs.importing import import_orders
from nextbasket.scoring.query import Query
from nextbasket.store import keys
from tests.shops import Served
from tests.stores import as_new, assert_sound, basket, day, new, opened, orders_of


def wide_history(baskets, seed=0):
    """Passes `PAGED_ITEMS` after about 45 baskets. Some items come back soon, and some after a long time."""
    rng = random.Random(seed)
    drawn = ({f"item-{int(4_000 * rng.random() ** 2)}" for _ in range(30)} for _ in range(baskets))
    return [basket(f"{n:03}", n, *sorted(item_ids)) for n, item_ids in enumerate(drawn)]


def stored_fields(nodes, user_id):
    name = keys.shard_of(user_id).user(user_id)
    (node,) = (node for node in nodes if name.encode() in node.client.keys("*"))
    return {field: value for field, value in node.client.hgetall(name).items() if field != keys.REVISION}


@pytest.mark.parametrize("seed", range(2))
async def test_baskets_one_by_one_store_the_bytes_of_an_import(store_url, store_nodes, models_dir, seed):
    baskets = wide_history(120, seed)
    async with opened(store_url, models_dir) as engine:
        for each in baskets:
            await engine.add("posted", as_new(each))
        await import_orders(engine, orders_of([("imported", baskets)]))
        assert set(keys.PAGES) < stored_fields(store_nodes, "posted").keys()
        assert stored_fields(store_nodes, "posted") == stored_fields(store_nodes, "imported")
        await assert_sound(engine)


async def test_a_write_moves_no_more_for_a_longer_history(engine, monkeypatch):
    await import_orders(engine, orders_of([("anna", wide_history(600))]))
    commit, written = engine.store.users.commit, []

    async def watched(groups):
        written.append(len(groups[0][0].profile.tail))
        return await commit(groups)

    monkeypatch.setattr(engine.store.users, "commit", watched)
    await engine.add("anna", new("next", 601, "item-3999", "item-0", "never-seen"))
    (record,) = await engine.store.users.read_whole(["anna"])
    assert written[0] < len(record.profile.tail) / 3
    await assert_sound(engine)


async def test_the_pages_go_when_the_history_shrinks(engine, store_nodes):
    wide = basket("wide", 1, *(f"item-{n}" for n in range(PAGED_ITEMS)))
    await engine.add_many([("anna", new("first", 0, "tea")), ("anna", as_new(wide))])
    assert keys.PAGES[0] in stored_fields(store_nodes, "anna")
    await engine.cancel("anna", "wide")
    assert keys.PAGES[0] not in stored_fields(store_nodes, "anna")
    await assert_sound(engine)


@pytest.mark.parametrize("imported_with_model", [True, False])
@pytest.mark.parametrize("asked", [{}, {"mode": "new"}, {"strategy": "frequency"}, {"explain": True}])
async def test_answers_know_every_item_ever_bought(store_url, models_dir, bundle, imported_with_model, asked):
    histories = [("anna", wide_history(120)), ("ben", wide_history(5, seed=1))]
    async with opened(store_url, models_dir if imported_with_model else None) as engine:
        await import_orders(engine, orders_of(histories))
    async with opened(store_url, models_dir) as engine:
        answer = await engine.recommend("anna", Query(day(121), 100, **asked))
        await assert_sound(engine)
    assert answer.items == Served(bundle, histories).answer("anna", at_us=day(121), k=100, **asked).items
