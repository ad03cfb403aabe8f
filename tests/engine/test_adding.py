import asyncio
import itertools

import pytest

from nextbasket.customers.baskets import SECOND_US, content_digest
from nextbasket.customers.fold import advance
from nextbasket.customers.profile import pack
from nextbasket.customers.statistics import NO_STATISTICS
from nextbasket.engine import NewBasket, StoreInfo, adding
from nextbasket.errors import InvalidInputError
from tests.stores import as_new, assert_sound, basket, day, derived, history, new

ODD_IDS = [
    "007",
    "7",
    "a@b.c",
    "naïve {x}",
    "{}",
    "}{shop}",
    "gid://shopify/Customer/1",
    "b:",
    "h",
    " ",
    "\0\r\n",
    "🧺" * 256,
]


async def outcome(engine, basket):
    return (await engine.add("anna", basket)).outcome


async def test_a_retry_is_compared_only_on_the_fields_that_it_sends(engine):
    assert await outcome(engine, new("1", 0, "tea", "milk")) == "stored"
    assert await outcome(engine, new("1", 0, "milk", "tea")) == "retry"
    assert await outcome(engine, new("1", None, "milk", "tea")) == "retry"
    assert await outcome(engine, new("1", 1, "milk", "tea")) == "conflict"
    assert await outcome(engine, new("1", 0, "tea")) == "conflict"
    assert await outcome(engine, NewBasket({"tea": 1, "milk": 1.5}, "1")) == "conflict"
    assert await history(engine, "anna") == [basket("1", 0, "tea", "milk")]


async def test_without_an_id_the_time_and_the_items_make_one(engine):
    first = await engine.add("anna", NewBasket({"tea": 1, "milk": 2}, timestamp_us=day(0)))
    again = await engine.add("anna", NewBasket({"milk": 2.0, "tea": 1.0}, timestamp_us=day(0)))
    assert (again.outcome, again.basket_id) == ("retry", first.basket_id)
    assert await outcome(engine, NewBasket({"tea": 1, "milk": 2}, timestamp_us=day(1))) == "stored"
    await engine.amend("anna", first.basket_id, NewBasket({"tea": 1}))
    assert await outcome(engine, NewBasket({"tea": 1, "milk": 2}, timestamp_us=day(0))) == "retry"


def test_derived_ids_stay_the_same_between_releases():
    assert content_digest(day(0), {"tea": 1, "milk": 2.5}) == "dfe76b743013f5bc52b5"


@pytest.mark.parametrize("start_s", [0, 300, 599])
async def test_without_id_or_time_the_same_items_within_ten_minutes_are_a_retry(engine, monkeypatch, start_s):
    outcomes = []
    for seconds in (0, 1, 599, -5, 601):
        monkeypatch.setattr(adding, "now_us", lambda seconds=seconds: day(0) + (start_s + seconds) * SECOND_US)
        outcomes.append(await outcome(engine, new(None, None, "tea")))
    assert outcomes == ["stored", "retry", "retry", "retry", "stored"]


async def test_a_batch_gives_the_results_of_its_baskets_one_by_one(engine):
    batch = [("anna", new("1", 3, "tea")), ("ben", new("1", 0, "jam")), ("anna", new("1", 3, "tea"))]
    batch += [("anna", new("1", 3, "jam")), ("anna", new("0", 1, "jam"))]
    assert [added.outcome for added in await engine.add_many(batch)] == [
        "stored",
        "stored",
        "retry",
        "conflict",
        "stored",
    ]
    assert await engine.add_many([]) == []
    assert await engine.store_info() == StoreInfo(users=2, baskets=3)


async def test_any_arrival_order_gives_one_profile(engine):
    baskets = [basket("a", 0, "tea"), basket("b", 2, "tea", "jam"), basket("c", 2, "jam"), basket("d", 9, "tea", "rye")]

    async def send(user_id, order):
        for each in order:
            await engine.add(user_id, as_new(each))

    await asyncio.gather(*(send(str(n), order) for n, order in enumerate(itertools.permutations(baskets))))
    profiles, counts = await derived(engine)
    assert set(profiles.values()) == {pack(advance(NO_STATISTICS, baskets))}
    assert (counts["totals"], counts["buyers"]) == ({"users": 24, "baskets": 96}, {"tea": 24, "jam": 24, "rye": 24})
    await assert_sound(engine)


async def test_two_workers_writing_one_user_store_each_basket_once(engine, other_worker):
    async def send(worker, numbers):
        return [(await worker.add("anna", new(str(n), n, "tea", f"odd-{n % 5}"))).outcome for n in numbers]

    sent = await asyncio.gather(*(send(w, range(start, 24, 3)) for w in (engine, other_worker) for start in range(3)))
    assert sorted(itertools.chain(*sent)) == ["retry"] * 24 + ["stored"] * 24
    assert [each.basket_id for each in await history(engine, "anna")] == [str(n) for n in range(24)]
    await assert_sound(engine)


async def test_any_text_is_an_id(engine):
    for odd in ODD_IDS:
        await engine.add(odd, new(odd, 0, odd))
        await engine.mute(odd, odd)
    assert {user: baskets async for user, baskets in engine.histories()} == {i: [basket(i, 0, i)] for i in ODD_IDS}
    assert [(await engine.history(odd)).baskets for odd in ODD_IDS] == [[basket(odd, 0, odd)] for odd in ODD_IDS]
    await assert_sound(engine)


async def test_an_ordinary_write_reads_no_history(engine, store_nodes):
    await engine.add("anna", new("1", 0, "tea"))
    for node in store_nodes:
        node.client.config_resetstat()
    await engine.add("anna", new("2", 1, "tea"))
    calls = {name: stats["calls"] for node in store_nodes for name, stats in node.client.info("commandstats").items()}
    assert (calls["cmdstat_hmget"], calls["cmdstat_evalsha"], calls.get("cmdstat_hgetall")) == (1, 1, None)


async def test_history_comes_in_pages_by_time_and_then_id(engine):
    baskets = [basket(f"{n:04}", n // 3, "tea") for n in range(1_200)]
    await engine.add_many([("anna", as_new(each)) for each in reversed(baskets)])
    pages = [await engine.history("anna", 400)]
    await engine.cancel("anna", "0399")
    while pages[-1].next:
        pages.append(await engine.history("anna", 400, pages[-1].next))
    assert [page.baskets for page in pages] == [baskets[:400], baskets[400:800], baskets[800:]]
    for cursor in ("nonsense", "é", "a" * 40):
        with pytest.raises(InvalidInputError, match="cursor"):
            await engine.history("anna", 10, cursor)


async def test_sample_users_have_the_most_baskets(engine):
    await engine.add_many([(f"user-{size}", new(str(n), n, "tea")) for size in (1, 5, 3) for n in range(size)])
    await engine.mute("browser", "tea")
    assert [(user.user_id, user.baskets) for user in await engine.sample_users(2)] == [("user-5", 5), ("user-3", 3)]


async def test_concurrent_baskets_without_a_time_never_cost_a_refold(engine, other_worker, store_nodes):
    async def send(worker, name):
        for n in range(8):
            await worker.add("anna", new(f"{name}-{n}", None, "tea"))

    for node in store_nodes:
        node.client.config_resetstat()
    await asyncio.gather(*(send(worker, name) for name, worker in enumerate([engine, other_worker] * 3)))
    assert not any("cmdstat_hgetall" in node.client.info("commandstats") for node in store_nodes)
    assert await engine.store_info() == StoreInfo(users=1, baskets=48)
