import gzip

import pytest

from nextbasket.engine import NewBasket
from nextbasket.jobs.backup_file import BackupError
from nextbasket.jobs.backups import restore_backup, write_backup
from nextbasket.jobs.importing import import_orders
from nextbasket.shop.item import ItemFacts
from nextbasket.store.keys import shard_of
from nextbasket.store.records import Update
from tests.planted import planted_histories
from tests.stores import assert_sound, basket, derived, history, new, opened, orders_of


async def contents(engine):
    users = [(record.user_id, record.entries, record.muted) async for record in engine.store.users.records()]
    return users, [item async for items in engine.store.items.all() for item in items], await derived(engine)


async def test_a_backup_restores_everything_into_another_kind_of_server(engine, start_redis, tmp_path):
    path = tmp_path / "shop.jsonl.gz"
    async with opened(start_redis().url) as source:
        await import_orders(source, orders_of(planted_histories(10, 3), items=[ItemFacts("soup", "Soup")]))
        await source.amend("naïve {x}", "007", NewBasket({"tea": 0.1}, prices={"tea": 2.5}, location="web"))
        await source.writer.edit_one("user-1", ["1-1"], lambda draft: draft.cancel("1-1", updated_us=5))
        await source.cancel("user-0", "0-1")
        await source.mute("browser", "tea")
        await source.update_items([ItemFacts("soup", available=False)])
        assert await write_backup(source, path) == await restore_backup(engine, path) == 12
        assert await contents(engine) == await contents(source)
    assert path.stat().st_mode & 0o077 == 0


async def test_a_guest_merged_into_an_account_that_is_saved_already_is_not_lost(
    engine, start_redis, tmp_path, monkeypatch
):
    account, guest = sorted(["anna", "ben"], key=lambda user_id: shard_of(user_id).number)
    await engine.add_many([(account, new("1", 0, "tea")), (guest, new("2", 1, "jam"))])
    records = engine.store.users.records

    async def merged_midway():
        async for record in records():
            yield record
            await engine.merge(guest, account)

    monkeypatch.setattr(engine.store.users, "records", merged_midway)
    await write_backup(engine, tmp_path / "backup")
    async with opened(start_redis().url) as restored:
        assert await restore_backup(restored, tmp_path / "backup") == 1
        assert await history(restored, account) == [basket("1", 0, "tea"), basket("2", 1, "jam")]
        await assert_sound(restored)


async def test_a_store_with_users_is_only_filled_and_only_on_request(engine, tmp_path):
    await engine.add_many([("anna", new("1", 0, "tea")), ("ben", new("2", 0, "jam"))])
    await engine.update_items([ItemFacts("tea", "Old")])
    await write_backup(engine, path := tmp_path / "backup")
    await engine.amend("anna", "1", new("1", None, "rye"))
    await engine.update_items([ItemFacts("tea", "New")])
    await engine.store.users.commit([[Update((await engine.store.users.read_whole(["ben"]))[0], erase=True)]])
    with pytest.raises(BackupError, match="--merge"):
        await restore_backup(engine, path)
    await restore_backup(engine, path, merge=True)
    await engine.live_shop.catch_up()
    assert await history(engine, "anna") + await history(engine, "ben") == [
        basket("1", 0, "rye"),
        basket("2", 0, "jam"),
    ]
    assert engine.items(["tea"]) == [ItemFacts("tea", "New")]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-5], "not a whole"),
        (lambda data: data[:40] + b"\0\0\0" + data[43:], "not a whole"),
        (lambda data: b"", "not a whole"),
        (lambda data: gzip.compress(b'{"nextbasket_backup": 3}\n'), "upgrade"),
    ],
)
async def test_a_damaged_or_newer_backup_is_refused_and_stores_nothing(redis_url, tmp_path, damage, message):
    async with opened(redis_url) as engine:
        await engine.add("anna", new("1", 0, "tea"))
        await write_backup(engine, path := tmp_path / "backup")
        await engine.forget("anna")
        path.write_bytes(damage(path.read_bytes()))
        with pytest.raises(BackupError, match=message):
            await restore_backup(engine, path)
        assert await engine.store.users.count() == 0


async def test_the_first_backup_format_still_restores(engine, tmp_path):
    lines = b"""{"nextbasket_backup":1}
{"type":"items","items":[{"i":"tea","n":"Tea","r":false}]}
{"type":"user","user_id":"anna","baskets":[{"basket_id":"1","timestamp_us":1704067200000000,"items":{"tea":1}}]}
"""
    (tmp_path / "backup").write_bytes(gzip.compress(lines))
    await restore_backup(engine, tmp_path / "backup")
    await engine.live_shop.catch_up()
    assert await history(engine, "anna") == [basket("1", 0, "tea")]
    assert engine.items(["tea"]) == [ItemFacts("tea", "Tea", recommendable=False)]


async def test_a_restore_leaves_out_a_successor_that_would_close_a_circle(engine, start_redis, tmp_path):
    async with opened(start_redis().url) as source:
        await source.update_items([ItemFacts("a", "Old", replaced_by="b"), ItemFacts("x", replaced_by="a")])
        await write_backup(source, tmp_path / "shop.gz")
    await engine.update_items([ItemFacts("b", replaced_by="a")])
    await restore_backup(engine, tmp_path / "shop.gz", merge=True)
    stored = {item.item_id: (item.name, item.replaced_by) async for items in engine.store.items.all() for item in items}
    assert stored == {"a": ("Old", None), "b": (None, "a"), "x": (None, "a")}
