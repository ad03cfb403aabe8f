"""Late baskets, cancellations and races for users whose history is too long to fold again at each write."""

import asyncio
import random

import pytest

from nextbasket.customers.baskets import Basket
from nextbasket.customers.fold import advance
from nextbasket.customers.pages import PAGED_ITEMS
from nextbasket.customers.profile import pack
from nextbasket.customers.rewinding import LONG_HISTORY, undo_record, undoable
from nextbasket.customers.statistics import NO_STATISTICS
from nextbasket.engine import adding, writer
from nextbasket.jobs.importing import import_orders
from nextbasket.scoring.query import Query
from tests.shops import Served
from tests.stores import as_new, assert_sound, basket, day, derived, history, new, opened, orders_of

LENGTH = 2 * LONG_HISTORY


def drawn(rng, basket_id, day_number, items=40):
    item_ids = sorted({f"item-{int(items * rng.random() ** 2)}" for _ in range(items // 300 + 3)})
    return basket(basket_id, day_number, *item_ids)


@pytest.fixture
async def baskets(engine):
    rng = random.Random(0)
    made = [drawn(rng, f"{n:04}", n) for n in range(LENGTH)]
    await import_orders(engine, orders_of([("till", made)]))
    return made


@pytest.fixture
def refolds(monkeypatch):
    """Each long refold appends an event here when it has finished, and goes on once that is set."""
    fold_prefix, events = writer.fold_prefix, asyncio.Queue()

    async def held(draft):
        prefix = await fold_prefix(draft)
        events.put_nowait(go_on := asyncio.Event())
        await go_on.wait()
        return prefix

    monkeypatch.setattr(writer, "fold_prefix", held)
    return events


async def test_a_slightly_late_basket_reads_only_the_end_of_the_history(engine, baskets, store_nodes):
    for node in store_nodes:
        node.client.config_resetstat()
    await engine.add("till", new("0", LENGTH - 1, "same-second"))
    await engine.add("till", new("tomorrow", LENGTH + 1, "item-1"))
    for n in range(20):
        await engine.add("till", new(f"today-{n}", LENGTH + n / 100, "item-1"))
    await engine.cancel("till", "today-17")
    assert not any("cmdstat_hgetall" in node.client.info("commandstats") for node in store_nodes)
    await assert_sound(engine)


@pytest.mark.parametrize(("seed", "start", "items"), [(0, LONG_HISTORY - 4, 40), (1, LENGTH, 40), (2, 190, 3_000)])
async def test_any_changes_near_or_far_from_the_end_equal_a_fresh_import(redis_url, start_redis, seed, start, items):
    rng = random.Random(seed)
    own = {f"{n:04}": drawn(rng, f"{n:04}", n, items) for n in range(start)}
    async with opened(redis_url) as engine, opened(start_redis().url) as fresh:
        await import_orders(engine, orders_of([("till", list(own.values()))]))
        for step in range(40):
            ordered = sorted(own.values(), key=lambda each: each.order)
            near = ordered[-1 - rng.choice([0, 0, 1, 2, 3, 5, 100])]
            if (action := rng.choice(["add", "add", "amend", "cancel"])) == "cancel":
                await engine.cancel("till", own.pop(near.basket_id).basket_id)
                continue
            basket_id = near.basket_id if action == "amend" else f"{rng.randrange(10)}-{step}"
            time_us = near.timestamp_us + rng.choice([0, 1, day(2) - day(0)])
            own[basket_id] = Basket(basket_id, time_us, drawn(rng, "", 0, items).items)
            await engine.amend("till", basket_id, as_new(own[basket_id]))
        await import_orders(fresh, orders_of([("till", list(own.values()))]))
        assert await derived(engine) == await derived(fresh)
        (record,) = await engine.store.users.read_whole(["till"])
    ordered = record.history()
    assert (len({item_id for each in ordered for item_id in each.items}) > PAGED_ITEMS) == (items > PAGED_ITEMS)
    assert set(record.undo_records) <= set(undoable(len(ordered)))
    for number, stored in record.undo_records.items():
        assert stored == undo_record(advance(NO_STATISTICS, ordered[: number - 1]), ordered[number - 1])


@pytest.mark.parametrize("edit", ["cancel", "forget", "late"])
async def test_one_long_refold_is_enough_while_the_customer_and_others_keep_ordering(
    engine, other_worker, baskets, refolds, edit
):
    calls = {
        "cancel": lambda: engine.cancel("till", "0003"),
        "forget": lambda: engine.forget("till"),
        "late": lambda: engine.add("till", new("late", 3.5, "tea")),
    }
    slow, beside = asyncio.ensure_future(calls[edit]()), engine.add("anna", new("1", 0, "tea"))
    go_on = await refolds.get()
    await beside
    await engine.add("till", new("next", LENGTH, "jam"))
    await other_worker.add("till", new("before-next", LENGTH - 0.5, "rye"))
    go_on.set()
    await asyncio.wait_for(slow, 30)
    assert len(await history(engine, "till")) == {"cancel": LENGTH + 1, "forget": 0, "late": LENGTH + 3}[edit]
    await assert_sound(engine)


async def test_a_refold_starts_again_when_another_has_changed_the_early_history(engine, other_worker, baskets, refolds):
    first = asyncio.ensure_future(engine.cancel("till", "0003"))
    first_goes_on = await refolds.get()
    second = asyncio.ensure_future(other_worker.cancel("till", "0007"))
    (await refolds.get()).set()
    await second
    first_goes_on.set()
    (await refolds.get()).set()
    await first
    assert len(await history(engine, "till")) == LENGTH - 2
    await assert_sound(engine)


async def test_a_write_that_keeps_losing_is_given_way(engine, other_worker, monkeypatch):
    commit, rivals = engine.store.users.commit, []

    async def overtaken(groups):
        rivals.append(asyncio.ensure_future(other_worker.add("anna", new(f"rival-{len(rivals)}", None, "jam"))))
        await asyncio.wait(rivals, timeout=0.2)
        return await commit(groups)

    await engine.add("anna", new("1", 0, "tea"))
    monkeypatch.setattr(engine.store.users, "commit", overtaken)
    await engine.cancel("anna", "1")
    await asyncio.gather(*rivals)
    (record,) = await engine.store.users.read_whole(["anna"])
    assert (record.cancelled(), len(record.history()), record.priority) == (["1"], len(rivals), b"")


async def test_a_long_history_with_a_profile_of_another_format_takes_a_basket(engine, baskets):
    (record,) = await engine.store.users.read_whole(["till"])
    await engine.store.users.replace_profiles([(record, pack(NO_STATISTICS)._replace(head=bytes(200)))])
    assert (await engine.add("till", new("next", None, "tea"))).outcome == "stored"
    (record,) = await engine.store.users.read_whole(["till"])
    assert record.profile == pack(advance(NO_STATISTICS, record.history()))
    await assert_sound(engine)


async def test_a_large_batch_reaches_redis_in_small_parts(engine, monkeypatch):
    commit, sizes = engine.store.users.commit, []

    async def watched(groups):
        sizes.append(sum(map(len, groups)))
        return await commit(groups)

    monkeypatch.setattr(engine.store.users, "commit", watched)
    monkeypatch.setattr(adding, "_LINES_A_PART", 100)
    results = await engine.add_many([(f"user-{n % 10}", new(str(n), n, "tea")) for n in range(20)])
    assert ([added.basket_id for added in results], sizes) == ([str(n) for n in range(20)], [3, 3, 3, 1])


async def test_a_visit_before_the_last_baskets_is_answered_without_the_whole_history(
    redis_url, shared_redis, released_models, released_bundle
):
    rng = random.Random(0)
    made = [drawn(rng, f"{n:04}", n) for n in range(LENGTH)]
    served = Served(released_bundle, [("till", made)])
    served.histories["till"] = made[:-3]
    async with opened(redis_url, released_models) as engine:
        await import_orders(engine, orders_of([("till", made)]))
        await engine.live_shop.catch_up()
        shared_redis.client.config_resetstat()
        answer = await engine.recommend("till", Query(made[-3].timestamp_us), at_given=True)
        assert "cmdstat_hgetall" not in shared_redis.client.info("commandstats")
    assert answer.items == served.answer("till", at_us=made[-3].timestamp_us).items
