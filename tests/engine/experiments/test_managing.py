import asyncio

import pytest

from nextbasket.engine.clock import now_us
from nextbasket.experiments.experiment import Arm
from nextbasket.jobs.backups import restore_backup, write_backup
from tests.deliveries import SHOPIFY, Order, deliver
from tests.experimenting import ask, order, totals, user_in
from tests.stores import assert_sound, opened

NOBODY = (0, 0, 0)


def stored_bytes(nodes):
    return b"".join(bytes(key) + node.client.dump(key) for node in nodes for key in node.client.scan_iter())


async def test_orders_amendments_and_cancellations_show_in_the_result(engine, experiment):
    user = user_in(experiment, 0)
    await ask(engine, user)
    await engine.add_many([(user, order(10, "1")), (user, order(20, "2"))])
    assert await totals(engine) == [(1, 2, 30), NOBODY]
    await engine.amend(user, "1", order(4))
    await engine.cancel(user, "2")
    assert await totals(engine) == [(1, 1, 4), NOBODY]
    await engine.cancel(user, "1")
    assert await totals(engine) == [(1, 0, 0), NOBODY]


async def test_long_histories_and_full_shards_are_read_whole(engine, experiment, monkeypatch):
    monkeypatch.setattr("nextbasket.store.experiments._IDS_AT_ONCE", 2)
    monkeypatch.setattr("nextbasket.store.experiments._BASKETS_AT_ONCE", 3)
    users = [f"user-{n}" for n in range(100)]
    await asyncio.gather(*(ask(engine, user) for user in users))
    await engine.add_many([(user, order(2, str(n))) for count, user in enumerate(users[:8]) for n in range(count)])
    assert [sum(figures) for figures in zip(*await totals(engine), strict=True)] == [100, 28, 56]


async def test_forgetting_removes_a_customer_from_the_experiment(engine, store_nodes):
    await ask(engine, "anna-77")
    assert (await engine.export_user("anna-77")).experiments[0].experiment == "test"
    assert b"anna-77" in stored_bytes(store_nodes)
    await engine.forget("anna-77")
    assert await totals(engine) == [NOBODY, NOBODY]
    assert b"anna-77" not in stored_bytes(store_nodes)


@pytest.mark.parametrize("first", ["guest", "account"])
async def test_a_merged_customer_counts_once_in_the_arm_that_they_saw_first(engine, experiment, first):
    second = "account" if first == "guest" else "guest"
    users = {first: user_in(experiment, 1, first), second: user_in(experiment, 0, second)}
    for user in users.values():
        await ask(engine, user)
        await engine.add(user, order(10, user))
    await engine.merge(users["guest"], users["account"])
    assert await totals(engine) == [NOBODY, (1, 2, 20)]
    assert (await ask(engine, users["account"])).arm == "shown"
    await assert_sound(engine)


async def test_a_guest_who_only_looked_brings_their_exposure_to_a_new_account(engine, experiment):
    await ask(engine, guest := user_in(experiment, 1))
    await engine.merge(guest, "account")
    await engine.add("account", order(3))
    assert await totals(engine) == [NOBODY, (1, 1, 3)]


async def test_a_shopper_exposed_under_an_unknown_alias_keeps_the_exposure_once_a_webhook_names_them(engine):
    answer = await ask(engine, "gid://shopify/Customer/7")
    await deliver(engine, SHOPIFY.order(Order(1001, "anna@example.com", {"tea": 1}, customer=7)))
    assert [each.arm for each in (await engine.export_user("anna@example.com")).experiments] == [answer.arm]
    assert sum(customers for customers, _, _ in await totals(engine)) == 1


async def test_a_stop_freezes_the_window_but_not_the_orders_in_it(engine, experiment):
    await ask(engine, user := user_in(experiment, 0))
    in_time = now_us()
    stopped = await engine.experiments.stop("test")
    await engine.add_many([(user, order(5, "delivered late", in_time)), (user, order(100, "after"))])
    answer = await ask(engine, user)
    assert (answer.arm, answer.source) == (None, "personal")
    assert await totals(engine) == [(1, 1, 5), NOBODY]
    assert await engine.experiments.stop("test") == stopped


async def test_deleting_leaves_other_experiments_and_no_trace_of_those_who_only_looked(engine, experiment, store_nodes):
    await engine.experiments.start("other", (Arm("a", 0.5), Arm("b", 0.5)))
    await engine.add("buyer", order(1))
    await engine.mute("muter", "tea")
    for user in ("buyer", "muter", "both", "looker"):
        await ask(engine, user)
    await ask(engine, "both", "other")
    await engine.experiments.delete("test")
    assert await engine.experiments.result("test") is None
    assert {record.user_id async for record in engine.store.users.records()} == {"buyer", "muter", "both"}
    assert experiment.salt.encode() not in stored_bytes(store_nodes)
    assert sum(customers for customers, _, _ in await totals(engine, "other")) == 1


async def test_a_restored_experiment_has_the_same_result_and_arms(engine, start_redis, models_dir, tmp_path):
    users = [f"user-{n}" for n in range(20)]
    await asyncio.gather(*(ask(engine, user) for user in users))
    await engine.add_many([(user, order(n + 1)) for n, user in enumerate(users[:12])])
    await write_backup(engine, tmp_path / "backup")
    async with opened(start_redis().url, models_dir) as restored:
        await restore_backup(restored, tmp_path / "backup")
        assert await restored.experiments.result("test") == await engine.experiments.result("test")
        for user in [*users, *"abcdefgh"]:
            assert (await ask(restored, user)).arm == (await ask(engine, user)).arm


async def test_a_restore_brings_no_forgotten_customer_back_into_an_experiment(engine, tmp_path):
    await ask(engine, "anna")
    await write_backup(engine, tmp_path / "backup")
    await engine.forget("anna")
    await restore_backup(engine, tmp_path / "backup", merge=True)
    assert await totals(engine) == [NOBODY, NOBODY]
