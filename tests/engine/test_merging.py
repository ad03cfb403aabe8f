import asyncio

import pytest

from nextbasket.core.errors import InvalidInputError
from nextbasket.engine import StoreInfo, StoreUnavailableError, UserData
from tests.stores import assert_sound, basket, history, new


def before_commit(engine, monkeypatch, number, action):
    """Runs `action` just before the engine's nth commit from now."""
    commit, seen = engine.store.users.commit, []

    async def interrupted(groups):
        seen.append(groups)
        if len(seen) == number:
            await action()
        return await commit(groups)

    monkeypatch.setattr(engine.store.users, "commit", interrupted)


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


@pytest.mark.parametrize("commit", [1, 2, 3])
async def test_a_merge_is_safe_to_repeat_after_a_crash(engine, monkeypatch, commit):
    async def crash():
        raise StoreUnavailableError

    await engine.add_many([("guest", new("1", 0, "tea")), ("guest", new("2", 1, "jam")), ("anna", new("2", 2, "rye"))])
    before_commit(engine, monkeypatch, commit, crash)
    with pytest.raises(StoreUnavailableError):
        await engine.merge("guest", "anna")
    await engine.merge("guest", "anna")
    assert [list(each.items) for each in await history(engine, "anna")] == [["tea"], ["jam"], ["rye"]]
    assert await engine.store_info() == StoreInfo(users=1, baskets=3)
    assert [record.merges async for record in engine.store.users.records()] == [{}]


@pytest.mark.parametrize("commit", [1, 2])
async def test_a_merge_loses_no_concurrent_write(engine, other_worker, monkeypatch, commit):
    async def write():
        await other_worker.add_many([("guest", new("3", 2, "rye")), ("anna", new("4", 3, "oats"))])
        await other_worker.amend("guest", "1", {"coffee": 1.0})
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
