"""Forgotten and merged customers stay so against the shop's own records."""

import gzip

import pytest

from nextbasket.customers.baskets import DAY_US, Basket
from nextbasket.engine import edits
from nextbasket.engine.clock import now_us
from nextbasket.engine.submissions import edit_order, owners
from nextbasket.jobs.backups import restore_backup, write_backup
from nextbasket.jobs.importing import ImportReport, import_orders
from nextbasket.store.departures import Departure, departures_in, mark_of
from tests.stores import as_new, assert_sound, basket, day, history, new, opened, orders_of

OLD = [basket("1", 0, "tea"), basket("2", 1, "jam")]


@pytest.fixture
def depart_on(monkeypatch):
    return lambda number: monkeypatch.setattr(edits, "now_us", lambda: day(number))


async def imported(engine, cancelled=(), **histories):
    return await import_orders(engine, orders_of(list(histories.items()), cancelled))


def put(draft, entry):
    draft.put(entry)
    return draft.record.user_id


def test_a_mark_shows_no_id_and_opens_only_for_its_user():
    departure = Departure(1, 2, "the-account")
    mark = mark_of("the-guest", departure)
    assert (departures_in([mark], "the-guest"), departures_in([mark], "the-account")) == ([departure], [])
    assert b"the-" not in mark
    assert mark[4:] != mark_of("the-guest", departure)[4:]


async def test_a_file_does_not_bring_a_forgotten_customer_back(engine):
    await imported(engine, anna=OLD)
    await engine.forget("anna")
    await engine.forget("never-seen")
    report = await imported(engine, [("anna", "3")], anna=OLD, **{"never-seen": OLD})
    assert (report, await engine.store.users.count()) == (ImportReport(forgotten=4), 0)


async def test_a_basket_dated_ahead_of_the_clock_is_forgotten_too(engine):
    await imported(engine, anna=(ahead := [Basket("1", now_us() + DAY_US // 2, {"tea": 1.0})]))
    await engine.forget("anna")
    assert await imported(engine, anna=ahead) == ImportReport(forgotten=1)


async def test_a_later_order_or_an_api_call_makes_the_customer_anew_without_the_older_orders(engine, depart_on):
    depart_on(5)
    await engine.forget("anna")
    await engine.add("anna", as_new(OLD[1]))
    later = basket("3", 6, "rye")
    assert await imported(engine, anna=[*OLD, later]) == ImportReport(stored=1, already_stored=1, forgotten=1)
    assert await history(engine, "anna") == [OLD[1], later]


async def test_a_merged_guests_older_orders_in_a_file_are_the_accounts(engine, depart_on):
    own = basket("1", 3, "oats")
    await imported(engine, guest=OLD, anna=[own])
    depart_on(5)
    await engine.merge("guest", "anna")
    missed, later = basket("0", 2, "rye"), basket("3", 6, "rye")
    report = await imported(engine, [("guest", "2")], guest=[OLD[0], missed, later], anna=[own])
    assert report == ImportReport(stored=2, already_stored=2, cancelled=1)
    assert [list(each.items) for each in await history(engine, "anna")] == [["tea"], ["rye"], ["oats"]]
    assert await history(engine, "guest") == [later]
    await assert_sound(engine)


async def test_orders_follow_a_chain_of_merges_to_its_end(engine, depart_on):
    for number, (guest_id, account_id) in enumerate(["ab", "bc", "ca"], 1):
        depart_on(number)
        await engine.merge(guest_id, account_id)
    assert await owners(engine.writer, [("a", day(0)), ("b", day(1.5)), ("b", day(9))]) == ["a", "a", "b"]
    assert await edit_order(engine.writer, "b", OLD[0], put) == "a"
    depart_on(4)
    await engine.forget("a")
    assert await edit_order(engine.writer, "b", OLD[0], put) is None
    assert await engine.store.users.count() == 0


async def test_forgetting_an_unknown_customer_stops_an_order_that_is_under_way(engine, other_worker, monkeypatch):
    commit = engine.store.users.commit

    async def overtaken(groups):
        await other_worker.forget("anna")
        return await commit(groups)

    monkeypatch.setattr(engine.store.users, "commit", overtaken)
    assert await edit_order(engine.writer, "anna", OLD[0], put) is None
    assert await history(engine, "anna") == []


async def test_a_restore_into_a_live_store_respects_later_departures(engine, tmp_path):
    await imported(engine, anna=OLD, guest=OLD)
    await engine.mute("anna", "rye")
    await write_backup(engine, tmp_path / "backup")
    await engine.forget("anna")
    await engine.merge("guest", "ben")
    await restore_backup(engine, tmp_path / "backup", merge=True)
    assert [(record.user_id, record.history()) async for record in engine.store.users.records()] == [("ben", OLD)]


async def test_a_backup_holds_the_marks_and_the_customers_made_anew(engine, start_redis, tmp_path):
    await engine.forget("anna-k")
    await engine.forget("ben")
    await engine.add("ben", as_new(OLD[0]))
    await write_backup(engine, path := tmp_path / "backup")
    assert b"anna-k" not in gzip.decompress(path.read_bytes())
    async with opened(start_redis().url) as restored:
        await restore_backup(restored, path)
        assert await imported(restored, ben=OLD, **{"anna-k": OLD}) == ImportReport(already_stored=1, forgotten=3)


async def test_a_customer_forgotten_during_a_backup_is_not_restored(engine, start_redis, tmp_path, monkeypatch):
    await engine.add("anna", new("1", 0, "tea"))
    records = engine.store.users.records

    async def forgotten_once_saved():
        async for record in records():
            yield record
            await engine.forget(record.user_id)

    monkeypatch.setattr(engine.store.users, "records", forgotten_once_saved)
    await write_backup(engine, tmp_path / "backup")
    async with opened(start_redis().url) as restored:
        await restore_backup(restored, tmp_path / "backup")
        assert await restored.store.users.count() == 0
