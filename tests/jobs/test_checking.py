from nextbasket.customers.rewinding import LONG_HISTORY
from nextbasket.jobs.checking import CheckReport, check_store
from nextbasket.store.records import Update
from tests.stores import new


async def test_a_wrong_profile_and_wrong_counts_are_found_and_repaired(engine):
    await engine.add_many([("anna", new("1", 0, "tea")), ("ben", new("1", 0, "jam"))])
    anna, ben = await engine.store.users.read_whole(["anna", "ben"])
    await engine.store.users.replace_profiles([(anna, ben.profile)])
    await engine.store.ledger.correct({"baskets": {"tea": 1, "ghost": 2}})
    assert await check_store(engine) == await check_store(engine, repair=True) == CheckReport(2, 2, ["anna"], 2)
    assert await check_store(engine) == CheckReport(2, 2, [], 0)


async def test_counts_are_neither_judged_nor_repaired_while_baskets_change(engine, monkeypatch):
    batches = engine.store.users.ids

    async def disturbed():
        await engine.add("anna", new("1", 0, "tea"))
        async for batch in batches():
            yield batch

    monkeypatch.setattr(engine.store.users, "ids", disturbed)
    assert (await check_store(engine, repair=True)).wrong_counts is None
    assert (await check_store(engine)).sound


async def test_a_wrong_undo_record_is_found_and_spoils_no_write_after_a_repair(engine):
    length = LONG_HISTORY + 1
    await engine.add_many([("till", new(str(n), n, "tea")) for n in range(length)])
    (till,) = await engine.store.users.read_whole(["till"])
    await engine.store.users.commit([[Update(till, undo_records={length: till.undo_records[length - 1]})]])
    assert (await check_store(engine, repair=True)).wrong_profiles == ["till"]
    await engine.cancel("till", str(length - 1))
    assert (await check_store(engine)).sound
