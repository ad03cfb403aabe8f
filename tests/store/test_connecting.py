import asyncio
import logging
import shutil
import subprocess
import traceback

import pytest
import redis

from nextbasket.engine import StoreRefusedError, StoreUnavailableError
from nextbasket.store import keys
from nextbasket.store.requirements import require_usable
from tests.redis_servers import RedisCluster, free_port, server_binary, wait_until
from tests.stores import new, opened


async def store_one(url, **options):
    async with opened(url, **options) as engine:
        return (await engine.add("anna", new("1", 0, "tea"))).outcome


def tls_settings(folder, name):
    """With a new certificate for this name, which is its own authority."""
    if not shutil.which("redis-server"):
        pytest.skip("the Valkey that comes with the package is built without TLS")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    words = [*request.split(), f"subjectAltName={name}", "-keyout", key, "-out", certificate]
    subprocess.run(words, check=True, capture_output=True)
    return {"tls_cert_file": certificate, "tls_key_file": key, "tls_auth_clients": "no"}


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ({"appendonly": "no"}, "appendonly yes"),
        ({"appendfsync": "everysec"}, "appendfsync always"),
        ({"no_appendfsync_on_rewrite": "yes"}, "no-appendfsync-on-rewrite no"),
    ],
)
async def test_a_server_that_a_crash_would_cost_baskets_is_refused_unless_trusted(start_redis, setting, remedy):
    server = start_redis(**setting)
    with pytest.raises(StoreRefusedError, match=remedy):
        await store_one(server.url)
    assert server.client.dbsize() == 0
    assert await store_one(server.url, trust_durability=True) == "stored"


async def test_a_server_that_denies_info_is_told_to_allow_it(start_redis):
    server = start_redis()
    server.client.execute_command("ACL", "SETUSER", "default", "-@dangerous")
    with pytest.raises(StoreRefusedError, match=r"denies INFO.*\+info") as raised:
        await store_one(server.url)
    assert "--trust-durability" not in str(raised.value)
    assert await store_one(server.url, trust_durability=True) == "stored"
    async with opened(server.url, trust_durability=True) as engine:
        assert (await engine.readiness()).store is None


async def test_a_server_that_is_loading_is_said_to_be_loading(start_redis):
    server = start_redis(key_load_delay=20_000, loading_process_events_interval_bytes=1_024, rdbcompression="no")
    server.client.mset({str(n): "x" * 1_024 for n in range(3_000)})
    server.client.bgrewriteaof()
    wait_until(lambda: not server.client.info()["aof_rewrite_in_progress"])
    server.kill()
    server.start(ready=lambda: server.client.info()["loading"])
    with pytest.raises(StoreUnavailableError, match="still loading") as raised:
        await store_one(server.url)
    assert raised.value.kind == "loading"


async def test_a_sentinel_is_said_to_be_one(tmp_path):
    (tmp_path / "sentinel.conf").write_text(f"port {(port := free_port())}\nbind 127.0.0.1\nlogfile log\n")
    with subprocess.Popen([server_binary(), "sentinel.conf", "--sentinel"], cwd=tmp_path) as sentinel:
        try:
            wait_until(redis.Redis("127.0.0.1", port).ping)
            with pytest.raises(StoreRefusedError, match="is a Sentinel"):
                await store_one(f"redis://127.0.0.1:{port}")
        finally:
            sentinel.kill()


def test_redis_7_is_required():
    for version in ("7.0.0", "10.1.0"):
        require_usable("It", {"redis_version": version})
    with pytest.raises(StoreRefusedError, match=r"version 6\.2\.14, and nextbasket needs 7\.0"):
        require_usable("It", {"redis_version": "6.2.14"})


@pytest.mark.parametrize("trusted", [False, True])
async def test_a_server_that_may_evict_history_is_refused(start_redis, trusted):
    with pytest.raises(StoreRefusedError, match="maxmemory-policy noeviction"):
        await store_one(start_redis(maxmemory_policy="allkeys-lru").url, trust_durability=trusted)


@pytest.mark.parametrize("setting", [{"appendonly": "no"}, {"maxmemory-policy": "allkeys-lru"}])
async def test_a_server_restarted_with_unsafe_settings_takes_no_basket_until_it_is_mended(start_redis, setting):
    server = start_redis()

    def restart(settings):
        server.kill()
        server.settings = settings
        server.start()

    safe = server.settings
    async with opened(server.url) as running:
        await asyncio.to_thread(restart, safe | setting)
        async with opened(server.url, start_anyway=True) as replacement:
            for engine in (running, replacement):
                with pytest.raises(StoreRefusedError):
                    await engine.add("anna", new("1", 0, "tea"))
                assert next(iter(setting)) in (await engine.readiness()).store
            await asyncio.to_thread(restart, safe)
            outcomes = [(await engine.add("anna", new("1", 0, "tea"))).outcome for engine in (running, replacement)]
    assert outcomes == ["stored", "retry"]


async def test_every_node_of_a_cluster_must_be_durable(cluster_url, shared_cluster):
    last = shared_cluster.masters[-1].client
    last.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with pytest.raises(StoreRefusedError, match="noeviction"):
            await store_one(cluster_url)
    finally:
        last.config_set("maxmemory-policy", "noeviction")


async def test_a_server_that_forbids_config_and_evicts_only_expiring_keys_is_accepted(start_redis):
    server = start_redis(maxmemory_policy="volatile-lru")
    server.client.execute_command("ACL", "SETUSER", "default", "-config")
    assert await store_one(server.url) == "stored"


async def test_data_of_a_newer_format_is_refused(redis_url, shared_redis):
    shared_redis.client.set(keys.FORMAT_KEY, keys.FORMAT + 1)
    with pytest.raises(StoreRefusedError, match="upgrade nextbasket"):
        await store_one(redis_url)


async def test_tls_and_passwords_work_and_no_password_is_ever_shown(start_redis, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    tls, port = tls_settings(tmp_path, "IP:127.0.0.1"), free_port()
    server, certificate = start_redis(requirepass="s3cret/@", tls_port=port, **tls), tls["tls_cert_file"]
    assert await store_one(f"rediss://:s3cret%2F%40@127.0.0.1:{port}/2?ssl_ca_certs={certificate}") == "stored"
    for url, message in {
        f"rediss://:s3cret%2F%40@127.0.0.1:{port}": "certificate",
        f"redis://:s3cret@127.0.0.1:{server.port}": "password",
        server.url: "password",
        f"redis://:s3cret/@127.0.0.1:{server.port}": "percent-encoded",
        f"redis://:s3cret@127.0.0.1:{server.port}?unknown=1": "must look like",
        f"redis://:s3cret@127.0.0.1:{free_port()}": "cannot be reached",
    }.items():
        with pytest.raises(StoreUnavailableError, match=message) as raised:
            await store_one(url)
        assert "s3cret" not in "".join(traceback.format_exception(raised.value, limit=0)) + caplog.text


async def test_a_tls_cluster_may_announce_ip_addresses(tmp_path):
    tls = tls_settings(tmp_path, "DNS:localhost")
    with RedisCluster(tmp_path, tls=tls) as cluster:
        port, trusted = cluster.nodes[0].settings["tls-port"], f"ssl_ca_certs={tls['tls_cert_file']}"
        assert await store_one(f"rediss://localhost:{port}?{trusted}") == "stored"


def test_keys_stay_the_same_between_releases_and_spread_evenly():
    assert keys.shard_of("anna").user("anna") == "nb:{8}:u:anna"
    assert [shard.slot // 256 for shard in keys.SHARDS] == list(range(64))
