import asyncio
import random

import pytest

from nextbasket.customers.baskets import Basket
from nextbasket.engine import StoreInfo, UserData, edits
from nextbasket.errors import InvalidInputError
from nextbasket.jobs.importing import import_orders
from tests.stores import as_new, assert_sound, basket, day, derived, history, new, opened, orders_of


def mentions(nodes, text):
    """The keys whose name or value holds this text."""
    for node in nodes:
        node.client.config_set("rdbcompression", "no")
    return [key for node in nodes for key in node.client.keys("*") if text in key + node.client.dump(key)]


async def test_only_an_amendment_brings_a_cancelled_basket_back(engine):
    await engine.add("anna", new("1", 0, "tea"))
    assert [await engine.cancel("anna", "1"), await engine.cancel("anna", "1")] == [True, False]
    assert (await engine.add("anna", new("1", 0, "tea"))).outcome == "cancelled"
    assert await engine.export_user("anna") == UserData("anna", [], ["1"], [])
    assert await derived(engine) == ({}, {})
    restored = await engine.amend("anna", "1", new("1", None, "jam"))
    assert (restored.created, restored.basket) == (True, basket("1", 0, "jam"))
    assert not (await engine.amend("anna", "1", new("1", 4, "jam"))).created
    assert (await engine.history("anna")).baskets == [basket("1", 4, "jam")]


async def test_a_cancellation_may_overtake_its_basket(engine):
    await engine.cancel("anna", "1")
    assert (await engine.add("anna", new("1", 0, "tea"))).outcome == "cancelled"
    assert await engine.store_info() == StoreInfo(0, 0)


async def test_muted_items_are_kept_up_to_a_limit(engine, monkeypatch):
    monkeypatch.setattr(edits, "MAX_MUTED_ITEMS", 2)
    for item_id in ("tea", "jam", "tea"):
        await engine.mute("anna", item_id)
    with pytest.raises(InvalidInputError, match="at most 2"):
        await engine.mute("anna", "rye")
    await engine.unmute("anna", "tea")
    assert (await engine.export_user("anna")).muted == ["jam"]
    await engine.unmute("nobody", "tea")
    assert await engine.store.users.count() == 1


async def test_forgetting_leaves_no_trace_of_the_user(engine, store_nodes):
    await engine.add_many([("anna-k", new("order-1", 0, "tea")), ("anna-k", new("order-2", 1, "jam"))])
    await engine.cancel("anna-k", "order-2")
    await engine.mute("anna-k", "rye")
    assert mentions(store_nodes, b"anna-k")
    assert [await engine.forget("anna-k"), await engine.forget("anna-k")] == [True, False]
    assert mentions(store_nodes, b"anna-k") == mentions(store_nodes, b"order-") == []
    assert await derived(engine) == ({}, {})
    assert (await engine.add("anna-k", new("order-2", 1, "jam"))).outcome == "stored"


@pytest.mark.parametrize("first", ["forget", "write"])
async def test_a_write_and_a_forgetting_that_overlap_happen_one_after_the_other(
    engine, other_worker, store_nodes, monkeypatch, first
):
    await engine.add("anna-k", new("old", 0, "tea"))
    calls = {"forget": lambda w: w.forget("anna-k"), "write": lambda w: w.add("anna-k", new("new", 1, "jam"))}
    overtaking, commit = [calls.pop(first)], engine.store.users.commit

    async def overtaken(groups):
        while overtaking:
            await overtaking.pop()(other_worker)
        return await commit(groups)

    monkeypatch.setattr(engine.store.users, "commit", overtaken)
    await calls.popitem()[1](engine)
    assert await history(engine, "anna-k") == ([basket("new", 1, "jam")] if first == "forget" else [])
    assert bool(mentions(store_nodes, b"anna-k")) == (first == "forget")
    await assert_sound(engine)


async def test_a_rebuild_never_makes_a_forgotten_user_again(engine, store_nodes):
    await engine.add("anna-k", new("1", 0, "tea"))
    (record,) = await engine.store.users.read_whole(["anna-k"])
    await engine.forget("anna-k")
    await engine.store.users.replace_profiles([(record, record.profile)])
    assert mentions(store_nodes, b"anna-k") == []


async def random_changes(engine, seed):
    """Changes three users of this seed's own, and returns what they should then hold."""
    rng, users = random.Random(seed), {f"{seed}-{name}": {} for name in "abc"}
    for step in range(30):
        user_id, other = rng.sample(sorted(users), 2)
        own, action = (
            users[user_id],
            rng.choice(["add"] * 5 + ["amend", "amend", "cancel", "cancel", "merge", "forget"]),
        )
        items = {f"item-{n}": rng.choice([1.0, 2.0, 0.25]) for n in rng.sample(range(8), rng.randint(1, 4))}
        basket_id = rng.choice(sorted(own)) if own and action != "add" else f"order-{step}"
        made = Basket(basket_id, day(rng.randrange(160) / 2), items)
        if action == "add":
            await engine.add(user_id, as_new(own.setdefault(basket_id, made)))
        elif action == "amend":
            own[basket_id] = (await engine.amend(user_id, basket_id, as_new(made))).basket
        elif action == "cancel":
            await engine.cancel(user_id, basket_id)
            own.pop(basket_id, None)
        else:
            if action == "merge":
                await engine.merge(user_id, other)
                users[other] |= own
            else:
                await engine.forget(user_id)
            own.clear()
    return [(user_id, list(own.values())) for user_id, own in users.items()]


async def test_any_sequence_of_changes_equals_a_fresh_import(store_url, models_dir, start_redis):
    async with opened(store_url, models_dir) as engine, opened(start_redis().url, models_dir) as fresh:
        runs = await asyncio.gather(*(random_changes(engine, seed) for seed in range(12)))
        await import_orders(fresh, orders_of([user for run in runs for user in run]))
        assert (await fresh.store_info()).baskets > 50
        assert await derived(engine) == await derived(fresh)
        assert [user async for user in engine.histories()] == [user async for user in fresh.histories()]
        async for user_id, baskets in fresh.histories():
            assert (await engine.history(user_id)).baskets == baskets
