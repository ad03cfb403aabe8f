import os
import signal
import subprocess
import sys

import pytest
import redis

from nextbasket.store.embedded import embedded_server
from nextbasket.store.errors import StoreRefusedError
from tests.redis_servers import wait_until
from tests.stores import basket, history, new, opened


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
