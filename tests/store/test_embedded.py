import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
import redis

from nextbasket.store.embedded import embedded_server, files
from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError
from tests.redis_servers import wait_until
from tests.stores import basket, eventually, history, new, opened


def ask(url, *words):
    with redis.Redis.from_url(url) as client:
        return client.execute_command(*words)


def pid(url):
    return ask(url, "INFO")["process_id"]


@pytest.mark.parametrize("folder", ["data", "a b%20#?/" + "long" * 30])
@pytest.mark.parametrize("on_path", [True, False], ids=["from PATH", "bundled"])
async def test_data_outlives_the_server_which_is_private(tmp_path, monkeypatch, folder, on_path):
    if not on_path:
        monkeypatch.setenv("PATH", "")
    with embedded_server(tmp_path / folder) as url:
        async with opened(url) as engine:
            await engine.add("anna", new("1", 0, "tea"))
            await engine.store.ledger.trim(await engine.store.ledger.compact())
        assert ask(url, "INFO")["tcp_port"] == 0
        assert (tmp_path / folder / "redis" / "socket").resolve().parent.stat().st_mode & 0o077 == 0
    monkeypatch.undo()
    with embedded_server(tmp_path / folder) as url:
        async with opened(url) as engine:
            assert await history(engine, "anna") == [basket("1", 0, "tea")]
        assert on_path or "valkey_version" in ask(url, "INFO")


def test_a_second_command_joins_and_the_last_one_stops_the_server(tmp_path):
    first = embedded_server(tmp_path)
    started = pid(first.__enter__())
    with embedded_server(tmp_path) as url:
        first.__exit__(None, None, None)
        assert pid(url) == started
    with pytest.raises(redis.ConnectionError):
        pid(url)


def test_a_killed_server_comes_back_with_its_data(tmp_path):
    with embedded_server(tmp_path) as url:
        ask(url, "SET", "kept", "yes")
        os.kill(killed := pid(url), signal.SIGKILL)
        wait_until(lambda: pid(url) != killed and ask(url, "GET", "kept") == b"yes")


def test_the_server_of_a_killed_command_is_joined_and_then_stopped(tmp_path):
    code = "import os, pathlib, sys; from nextbasket.store.embedded import embedded_server\n"
    code += "with embedded_server(pathlib.Path(sys.argv[1])): os._exit(0)"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    log = (tmp_path / "redis" / "server.log").read_text()
    with embedded_server(tmp_path) as url:
        assert log.startswith(f"{pid(url)}:")
    with pytest.raises(redis.ConnectionError):
        pid(url)


def test_a_folder_is_not_opened_by_the_other_kind_of_server(tmp_path, monkeypatch):
    (tmp_path / "redis").mkdir()
    (tmp_path / "redis" / "kind").write_text("redis-server")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(StoreRefusedError, match="written by redis-server"), embedded_server(tmp_path):
        pass


def test_a_binary_on_path_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    (old := tmp_path / "redis-server").write_text("#!/bin/sh\necho Redis server v=6.2.14 sha=0\n")
    old.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with embedded_server(tmp_path / "data") as url:
        assert "valkey_version" in ask(url, "INFO")


def on_disk(folder, text):
    """A file that goes while it is read counts, since the next one may have been missed."""
    try:
        return any(text in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    except FileNotFoundError:
        return True


async def two_customers(url):
    async with opened(url) as engine:
        await engine.add_many([("pat@example.com", new("1", 0, "tea")), ("ben", new("1", 0, "jam"))])


@pytest.mark.parametrize("then", ["runs on", "is stopped", "is killed"])
async def test_a_forgotten_customer_leaves_the_files_of_a_server_that(tmp_path, then):
    with embedded_server(tmp_path) as url:
        await two_customers(url)
        assert on_disk(tmp_path, b"pat@example.com")
        async with opened(url) as engine:
            await engine.forget("pat@example.com")
        if then == "is killed":
            os.kill(pid(url), signal.SIGKILL)
        if then != "is stopped":
            wait_until(lambda: not on_disk(tmp_path, b"pat@example.com"))
    assert not on_disk(tmp_path, b"pat@example.com")
    with embedded_server(tmp_path) as url:
        async with opened(url) as engine:
            assert await history(engine, "ben") == [basket("1", 0, "jam")]
        assert "cmdstat_del" not in ask(url, "INFO", "commandstats") and ask(url, "INFO")["aof_rewrites"] == 0


async def test_zeros_at_the_end_of_the_file_lose_nothing_and_the_log_is_kept(tmp_path):
    with embedded_server(tmp_path) as url:
        await two_customers(url)
    log = (tmp_path / "redis" / "server.log").read_text()
    with next(tmp_path.rglob("*.incr.aof")).open("ab") as file:
        file.write(b"*3\r\n$3\r\nSE" + bytes(200_000))
    with embedded_server(tmp_path) as url:
        async with opened(url) as engine:
            assert (await engine.store_info()).baskets == 2
    assert (tmp_path / "redis" / "server.log").read_text().startswith(log)


async def test_other_damage_to_the_file_is_left_alone_and_gets_a_remedy(tmp_path):
    with embedded_server(tmp_path) as url:
        await two_customers(url)
    path = next(tmp_path.rglob("*.incr.aof"))
    path.write_bytes(damaged := b"garbage\r\n" + path.read_bytes())
    with pytest.raises(StoreRefusedError, match="nextbasket restore"), embedded_server(tmp_path):
        pass
    assert path.read_bytes() == damaged


async def refused_for_a_full_disk(engine):
    with pytest.raises(StoreUnavailableError) as raised:
        await engine.store.probe()
    return raised.value.kind == "full" and "disk" in str(raised.value)


async def test_a_disk_that_is_nearly_full_stops_writes_but_not_reads_until_it_has_room(tmp_path, monkeypatch):
    with embedded_server(tmp_path) as url:
        await two_customers(url)
        started, disk = pid(url), shutil.disk_usage(tmp_path)
        async with opened(url) as engine:
            with monkeypatch.context() as patch:
                patch.setattr(files.shutil, "disk_usage", lambda folder: disk._replace(free=2**20))
                wait_until(lambda: "min_slaves_good_slaves" in ask(url, "INFO"))
                assert await refused_for_a_full_disk(engine)
                assert await history(engine, "ben") == [basket("1", 0, "jam")]
            assert (await eventually(lambda: engine.add("ben", new("2", 1, "jam")))).outcome == "stored"
        assert pid(url) == started


async def test_a_server_that_died_of_a_full_disk_comes_back_to_serve_reads(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**26, limits[1]))
    try:
        with embedded_server(tmp_path) as url:
            await two_customers(url)
            with pytest.raises(redis.ConnectionError):
                for _ in range(64):
                    ask(url, "SET", "filler", bytes(2**20))
            wait_until(lambda: ask(url, "PING"))
            async with opened(url) as engine:
                assert await refused_for_a_full_disk(engine)
                assert await history(engine, "ben") == [basket("1", 0, "jam")]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
