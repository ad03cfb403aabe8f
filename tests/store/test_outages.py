import asyncio

import pytest

from nextbasket.engine import StoreInfo, StoreUnavailableError
from nextbasket.store import keys
from tests.redis_servers import NODE_TIMEOUT_MS, RedisCluster
from tests.stores import assert_sound, basket, eventually, history, new, opened


async def test_a_killed_server_fails_calls_and_its_restart_heals_them(start_redis):
    server = start_redis()
    async with opened(server.url) as engine:
        await engine.add("anna", new("1", 0, "tea"))
        server.kill()
        with pytest.raises(StoreUnavailableError, match="cannot be reached"):
            await engine.add("anna", new("2", 1, "tea"))
        assert (await engine.readiness()).store
        async with opened(server.url, start_anyway=True) as late:
            server.start()
            assert (await late.readiness()).store is None
            assert (await engine.add("anna", new("2", 1, "tea"))).outcome == "stored"
            assert await late.store_info() == StoreInfo(1, 2)


async def test_a_restart_between_two_calls_fails_neither(start_redis):
    server = start_redis()
    async with opened(server.url) as engine:
        await engine.add("anna", new("1", 0, "tea"))
        await asyncio.to_thread(lambda: (server.kill(), server.start()))
        assert await history(engine, "anna") == [basket("1", 0, "tea")]


async def test_a_write_that_timed_out_and_landed_is_a_retry_and_later_calls_do_not_wait(start_redis, monkeypatch):
    server = start_redis()
    async with opened(server.url, timeout_seconds=2) as engine:
        await eventually(lambda: engine.add("anna", new("1", 0, "tea")))
        commit = engine.store.users.commit
        with monkeypatch.context() as patch, pytest.raises(StoreUnavailableError, match="does not answer"):
            patch.setattr(engine.store.users, "commit", lambda groups: server.pause() or commit(groups))
            await engine.add("anna", new("2", 1, "tea"))
        with pytest.raises(StoreUnavailableError):
            engine.history("anna").send(None)  # fails before its first wait
        server.resume()
        assert (await eventually(lambda: engine.add("anna", new("2", 1, "tea")))).outcome == "retry"
        assert await eventually(engine.store_info) == StoreInfo(1, 2)


async def test_a_full_server_refuses_whole_writes_and_still_reads_and_forgets(start_redis):
    server = start_redis()
    async with opened(server.url) as engine:
        await engine.add_many([("anna", new("1", 0, "tea")), ("ben", new("1", 0, "jam"))])
        server.client.config_set("maxmemory", 1)
        with pytest.raises(StoreUnavailableError, match="out of memory"):
            await engine.add("anna", new("2", 1, "tea"))
        assert "out of memory" in (await engine.readiness()).store
        assert (await engine.history("anna")).baskets == [basket("1", 0, "tea")]
        assert await engine.forget("ben")
        await assert_sound(engine)
        server.client.config_set("maxmemory", 0)
        assert (await engine.add("anna", new("2", 1, "tea"))).outcome == "stored"


async def test_flushed_scripts_fail_no_call(store_url, store_nodes):
    async with opened(store_url) as engine:
        for node in store_nodes:
            node.client.script_flush()
        await engine.add_many([(f"user-{n}", new("1", 0, "tea")) for n in range(20)])
        assert await engine.store_info() == StoreInfo(20, 20)


async def test_a_refusal_names_no_user(start_redis):
    server = start_redis()
    async with opened(server.url) as engine:
        server.client.execute_command("ACL", "SETUSER", "default", "resetkeys", "~nb:{shop}*")
        with pytest.raises(StoreUnavailableError, match=r"^Redis refused a command with NOPERM\.$"):
            await engine.add("anna", new("1", 0, "tea"))


async def test_reads_and_writes_go_on_through_a_resharding(cluster_url, shared_cluster):
    slot = keys.shard_of("anna").slot
    target = next(node for node in shared_cluster.masters if node is not shared_cluster.owner(slot))
    async with opened(cluster_url) as engine:
        await engine.add("anna", new("0", 0, "tea"))
        writes = []
        for n, _ in enumerate(shared_cluster.move_slot(slot, target), 1):
            assert (await history(engine, "anna"))[0] == basket("0", 0, "tea")
            writes.append(engine.add("anna", new(str(n), n, "tea")))
            await asyncio.sleep(0.02)
        assert [added.outcome for added in await asyncio.gather(*writes)] == ["stored"] * 5
        assert await engine.store_info() == StoreInfo(1, 6)
        await assert_sound(engine)


async def test_a_failover_of_the_first_node_heals_by_itself(tmp_path):
    batches = [[(f"user-{n}", new(str(turn), turn, "tea")) for n in range(30)] for turn in range(2)]
    with RedisCluster(tmp_path, replicas=True) as cluster:
        async with opened(cluster.url) as engine:
            await eventually(lambda: engine.add_many(batches[0]))
            cluster.masters[0].kill()
            with pytest.raises(StoreUnavailableError):
                await engine.add_many(batches[1])
            cluster.set_node_timeout(1_000)  # only for now: on a busy machine, sound nodes would fail too
            await eventually(lambda: engine.add_many(batches[1]))
            cluster.set_node_timeout(NODE_TIMEOUT_MS)
            assert await eventually(engine.store_info) == StoreInfo(30, 60)
        async with opened(cluster.url) as later:
            await assert_sound(later)
