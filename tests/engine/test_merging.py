import asyncio
import random
from contextlib import suppress

import pytest

from nextbasket.engine import StoreInfo, StoreUnavailableError, UserData
from nextbasket.errors import InvalidInputError
from nextbasket.limits import MAX_MUTED_ITEMS
from tests.stores import assert_sound, basket, history, new

STEPS = [1, 2, 3, 4, 5]  # a merge's commits: mark the account, mark the guest, copy, delete the guest, unmark


def before_commit(engine, monkeypatch, number, action):
    """Runs `action` just before the engine's nth commit from now."""
    commit, seen = engine.store.users.commit, []

    async def interrupted(groups):
        seen.append(groups)
        if len(seen) == number:
            await action()
        return await commit(groups)

    monkeypatch.setattr(engine.store.users, "commit", interrupted)


async def crash():
    raise StoreUnavailableError("Redis is away.")


async def crashed_merge(engine, monkeypatch, commit):
    before_commit(engine, monkeypatch, commit, crash)
    with pytest.raises(StoreUnavailableError):
        await engine.merge("guest", "anna")


async def owners(engine):
    """Each user with their baskets' ids, once no merge is left unfinished."""
    records = [record async for record in engine.store.users.records()]
    assert not any(record.merges for record in records)
    await assert_sound(engine)
    return {record.user_id: sorted(record.entries) for record in records}


async def test_a_merge_moves_baskets_cancellations_and_muted_items(engine):
    await engine.add_many([("guest", new("1", 0, "tea")), ("guest", new("2", 1, "jam")), ("anna", new("3", 2, "rye"))])
    await engine.cancel("guest", "2")
    await engine.mute("guest", "jam")
    assert [await engine.merge("guest", "anna"), await engine.merge("guest", "anna")] == [1, 0]
    assert await engine.export_user("anna") == UserData(
        "anna", [basket("1", 0, "tea"), basket("3", 2, "rye")], ["2"], ["jam"]
    )
    assert [(record.user_id, record.merges) async for record in engine.store.users.records()] == [("anna", {})]
    with pytest.raises(InvalidInputError):
        await engine.merge("anna", "anna")


async def test_one_order_counts_once_and_two_orders_under_one_id_both_stay(engine):
    long_id = "x" * 256
    await engine.add_many([(user, new(name, 0, "tea")) for user in ("guest", "anna") for name in ("same", "refunded")])
    await engine.add_many([("guest", new(long_id, 1, "jam")), ("anna", new(long_id, 2, "rye"))])
    await engine.cancel("anna", "refunded")
    await engine.merge("guest", "anna")
    merged = await history(engine, "anna")
    assert [list(each.items) for each in merged] == [["tea"], ["jam"], ["rye"]]
    assert len(merged[1].basket_id) == 256
    await assert_sound(engine)


@pytest.mark.parametrize("commit", STEPS)
async def test_a_merge_is_safe_to_repeat_after_a_crash(engine, monkeypatch, commit):
    await engine.add_many([("guest", new("1", 0, "tea")), ("guest", new("2", 1, "jam")), ("anna", new("2", 2, "rye"))])
    await crashed_merge(engine, monkeypatch, commit)
    await engine.merge("guest", "anna")
    assert [list(each.items) for each in await history(engine, "anna")] == [["tea"], ["jam"], ["rye"]]
    assert await engine.store_info() == StoreInfo(users=1, baskets=3)
    assert [record.merges async for record in engine.store.users.records()] == [{}]


@pytest.mark.parametrize("commit", STEPS[:4])
async def test_a_merge_loses_no_concurrent_write(engine, other_worker, monkeypatch, commit):
    async def write():
        await other_worker.add_many([("guest", new("3", 2, "rye")), ("anna", new("4", 3, "oats"))])
        await other_worker.amend("guest", "1", new("1", None, "coffee"))
        await other_worker.cancel("guest", "2")

    await engine.add_many([("guest", new("1", 0, "tea")), ("guest", new("2", 1, "jam"))])
    before_commit(engine, monkeypatch, commit, write)
    await engine.merge("guest", "anna")
    assert await history(engine, "anna") == [basket("1", 0, "coffee"), basket("3", 2, "rye"), basket("4", 3, "oats")]
    assert await history(engine, "guest") == []
    await assert_sound(engine)


async def test_merges_in_opposite_directions_lose_nothing(engine, other_worker):
    await engine.add_many([("a", new("1", 0, "tea")), ("b", new("2", 1, "jam"))])
    await asyncio.gather(engine.merge("a", "b"), other_worker.merge("b", "a"))
    assert [baskets async for _, baskets in engine.histories()] == [[basket("1", 0, "tea"), basket("2", 1, "jam")]]
    await assert_sound(engine)


@pytest.mark.parametrize("commit", STEPS)
async def test_a_guest_merged_into_two_accounts_at_once_goes_to_one(engine, other_worker, monkeypatch, commit):
    moved = {}

    async def rival():
        moved["bob"] = await other_worker.merge("guest", "bob")

    await engine.add("guest", new("1", 0, "tea"))
    before_commit(engine, monkeypatch, commit, rival)
    moved["anna"] = await engine.merge("guest", "anna")
    winner, loser = ("bob", "anna") if commit <= 2 else ("anna", "bob")
    assert (await owners(engine), moved) == ({winner: ["1"]}, {winner: 1, loser: 0})


@pytest.mark.parametrize("commit", STEPS)
async def test_a_crashed_merge_neither_blocks_nor_doubles_one_into_another_account(engine, monkeypatch, commit):
    await engine.add("guest", new("1", 0, "tea"))
    await crashed_merge(engine, monkeypatch, commit)
    await engine.merge("guest", "bob")
    assert await history(engine, "guest") == []
    await engine.merge("guest", "anna")
    assert await owners(engine) == {"bob" if commit <= 2 else "anna": ["1"]}


@pytest.mark.parametrize("commit", STEPS)
async def test_an_account_merged_onward_after_a_crash_doubles_nothing(engine, monkeypatch, commit):
    await engine.add_many([("guest", new("1", 0, "tea")), ("anna", new("2", 1, "jam"))])
    await crashed_merge(engine, monkeypatch, commit)
    await engine.merge("anna", "bob")
    await engine.merge("guest", "anna")
    assert await owners(engine) == ({"anna": ["1"], "bob": ["2"]} if commit <= 2 else {"bob": ["1", "2"]})


@pytest.mark.parametrize("commit", STEPS[:4])
@pytest.mark.parametrize(("forgotten", "left", "baskets"), [("anna", "guest", ["1"]), ("guest", "anna", ["2"])])
async def test_a_user_forgotten_amid_a_merge_leaves_no_id_and_holds_nobody_up(
    engine, monkeypatch, commit, forgotten, left, baskets
):
    await engine.add_many([("guest", new("1", 0, "tea")), ("anna", new("2", 1, "jam"))])
    await crashed_merge(engine, monkeypatch, commit)
    await engine.forget(forgotten)
    assert forgotten not in repr([record async for record in engine.store.users.records()])
    await engine.merge(left, "bob")
    assert await owners(engine) == {"bob": ["1", "2"] if (left, commit) == ("anna", 4) else baskets}


async def test_a_guests_id_used_again_after_a_crash_overwrites_nothing(engine, monkeypatch):
    await engine.add("guest", new("1", 0, "tea"))
    await crashed_merge(engine, monkeypatch, STEPS[-1])
    await engine.add("guest", new("1", 1, "jam"))
    await engine.merge("guest", "anna")
    assert [list(each.items) for each in await history(engine, "anna")] == [["tea"], ["jam"]]


async def test_a_merge_refused_for_its_muted_items_leaves_the_guest_free(engine):
    def mute_many(draft):
        draft.muted = tuple(map(str, range(MAX_MUTED_ITEMS)))

    await engine.writer.edit_one("anna", (), mute_many)
    await engine.add("guest", new("1", 0, "tea"))
    await engine.mute("guest", "jam")
    with pytest.raises(InvalidInputError, match="unmute"):
        await engine.merge("guest", "anna")
    await engine.merge("guest", "bob")
    assert await owners(engine) == {"anna": [], "bob": ["1"]}


async def test_many_guests_merge_into_one_account_at_once(engine, other_worker):
    guests = [f"guest-{number:02}" for number in range(20)]
    await engine.add_many([(guest, new(guest, 0, "tea")) for guest in guests])
    await asyncio.gather(*(worker.merge(guest, "anna") for guest in guests for worker in (engine, other_worker)))
    assert await owners(engine) == {"anna": guests}


@pytest.mark.parametrize("seed", range(5))
async def test_any_merges_that_race_and_crash_keep_each_basket_once(engine, other_worker, monkeypatch, seed):
    rng, users = random.Random(seed), list("abcde")
    commit = engine.store.users.commit

    async def unreliable(groups):
        await asyncio.sleep(rng.uniform(0, 0.003))
        landed = await commit(groups)
        return await crash() if rng.random() < 0.2 else landed

    async def repeated(guest_id, account_id):
        with suppress(StoreUnavailableError):
            await engine.merge(guest_id, account_id)
        await other_worker.merge(guest_id, account_id)

    await engine.add_many([(user, new(user, 0, "tea")) for user in users])
    monkeypatch.setattr(engine.store.users, "commit", unreliable)
    await asyncio.gather(*(repeated(*rng.sample(users, 2)) for _ in range(8)))
    assert sorted(basket_id for owned in (await owners(engine)).values() for basket_id in owned) == users
