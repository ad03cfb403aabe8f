import asyncio
import logging
import subprocess
import traceback

import pytest

from nextbasket.engine import StoreRefusedError, StoreUnavailableError
from nextbasket.store import keys
from tests.redis_servers import free_port
from tests.stores import new, opened


async def store_one(url, **options):
    async with opened(url, **options) as engine:
        return (await engine.add("anna", new("1", 0, "tea"))).outcome


async def test_a_server_without_an_append_only_file_is_refused_unless_trusted(start_redis):
    server = start_redis(appendonly="no")
    with pytest.raises(StoreRefusedError, match="appendonly yes"):
        await store_one(server.url)
    assert server.client.dbsize() == 0
    assert await store_one(server.url, trust_durability=True) == "stored"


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
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    words = [*request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(words, check=True, capture_output=True)
    tls = {"tls_port": port, "tls_cert_file": certificate, "tls_key_file": key, "tls_auth_clients": "no"}
    server = start_redis(requirepass="s3cret/@", **tls)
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


def test_keys_stay_the_same_between_releases_and_spread_evenly():
    assert keys.shard_of("anna").user("anna") == "nb:{8}:u:anna"
    assert [shard.slot // 256 for shard in keys.SHARDS] == list(range(64))
