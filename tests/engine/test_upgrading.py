"""The store of the first release becomes one of today's format."""

import asyncio

import pytest

from nextbasket.engine import StoreUnavailableError, upgrading
from nextbasket.store import keys
from nextbasket.store.formats import Formats
from nextbasket.store.store import Store
from nextbasket.store.users import Users
from tests.released.fixtures import load_store, stored_keys
from tests.stores import assert_sound, new, opened


@pytest.fixture(autouse=True)
def no_old_workers(monkeypatch):
    monkeypatch.setattr(upgrading, "_OLD_WORKERS_STOP_SECONDS", 0)


@pytest.fixture
def server(start_redis):
    load_store(started := start_redis())
    return started


def released_ids(*user_ids):
    """The ids of these users' baskets and cancellations in the released store."""
    names = {keys.shard_of(user_id).user(user_id) for user_id in user_ids}
    fields = [field for key, _, value in stored_keys() if key in names for field in value]
    return sorted(field[2:].decode() for field in fields if field.startswith(b"b:"))


async def assert_upgraded(url):
    async with opened(url) as engine:
        other_spelling, pat = await engine.store.users.read_whole(["Pat@Example.com", "pat@example.com"])
        assert not other_spelling.revision
        assert (sorted(pat.entries), pat.merges) == (released_ids("Pat@Example.com", "pat@example.com"), {})
        assert (await engine.store_info()).baskets == 1_726
        await assert_sound(engine)


async def test_the_first_connection_merges_spellings_and_counts_again(released_url, caplog):
    await assert_upgraded(released_url)
    assert "The store is upgraded." in caplog.text


async def test_several_workers_may_upgrade_at_once(server):
    await asyncio.gather(*(assert_upgraded(server.url) for _ in range(3)))


@pytest.mark.parametrize(("owner", "method", "call"), [(Users, "commit", 4), (Formats, "finish_upgrade", 1)])
async def test_an_interrupted_upgrade_shuts_out_the_old_release_and_goes_on_later(
    server, monkeypatch, owner, method, call
):
    original, calls = getattr(owner, method), []

    async def interrupted(*arguments):
        calls.append(method)
        if len(calls) == call:
            raise StoreUnavailableError("Killed.")
        return await original(*arguments)

    monkeypatch.setattr(owner, method, interrupted)
    with pytest.raises(StoreUnavailableError, match="Killed"):
        await assert_upgraded(server.url)
    assert server.client.get(keys.FORMAT_KEY) not in (b"1", b"2")
    await assert_upgraded(server.url)


async def test_a_running_worker_of_the_old_release_loses_its_place_in_the_logs(server):
    old = Store(server.url, 10, False, lambda seconds: None, upgrading._go_on)
    positions = (await old.ledger.changes(await old.ledger.snapshot_positions())).positions
    await upgrading._stop_old_workers(old)
    assert (await old.ledger.changes(positions)).broken
    await old.close()


async def test_a_basket_that_lands_during_the_count_is_counted(server, monkeypatch):
    batches, late = Users.record_batches, [new("late", 100, "soup")]

    async def overtaken(users):
        async for batch in batches(users):
            yield batch
        if late:
            with monkeypatch.context() as old_release:
                old_release.setattr("nextbasket.engine.engine.upgrade_store", lambda *_: upgrading._go_on())
                async with opened(server.url, follow=False) as old:
                    await old.add("user-1", late.pop())

    monkeypatch.setattr(Users, "record_batches", overtaken)
    async with opened(server.url) as engine:
        assert (await engine.store_info()).baskets == 1_727
        await assert_sound(engine)
