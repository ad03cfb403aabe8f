"""`nextbasket maintain`."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.jobs.backups import count_users
from nextbasket.model.registry import Registry
from nextbasket.orders import history_frame
from tests.planted import planted_histories
from tests.stores import opened


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def status(redis_url):
    async def read():
        async with opened(redis_url, follow=False) as engine:
            return await engine.store.maintenance.status()

    return lambda: asyncio.run(read())


@pytest.fixture(autouse=True)
def shop(redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEXTBASKET_REDIS_URL", redis_url)
    history_frame(planted_histories(users=30)).write_csv("orders.csv")
    run("import", "orders.csv")


def old_backups(count):
    Path("backups").mkdir()
    paths = [Path(f"backups/nextbasket-202001{day:02}-030000.jsonl.gz") for day in range(1, count + 1)]
    for path in paths:
        path.touch()
    return paths


def test_one_command_backs_up_retrains_and_warms(status):
    assert status() is None
    result = run("maintain", "--epochs", 1, "--gamma", 0.5)
    assert result.exit_code == 0 and "Profiles rebuilt: 30." in result.stdout
    assert [count_users(path) for path in Path("backups").iterdir()] == [30]
    registry = Registry(Path("models"))
    assert registry.manifest(registry.active()).settings.gamma == 0.5
    assert status().state == "succeeded" and status().last_success_at >= status().started_at


def test_rotation_deletes_only_its_own_oldest_backups_and_abandoned_drafts():
    *_, newest = old_backups(3)
    others = [Path("backups", name) for name in ("nextbasket-before-upgrade.jsonl.gz", ".nextbasket-under-way")]
    others[0].touch()
    others[1].mkdir()
    (abandoned := Path("backups/.nextbasket-killed")).mkdir()
    os.utime(abandoned, (0, 0))
    assert run("maintain", "--no-retrain", "--keep-backups", 2).exit_code == 0
    (new,) = set(Path("backups").iterdir()) - {newest, *others}
    assert count_users(new) == 30 and all(path.exists() for path in (newest, *others))


def test_an_emptied_store_pushes_out_no_backup(shared_redis):
    kept = old_backups(2)
    shared_redis.client.delete(*shared_redis.client.keys("*:users"))
    assert run("maintain", "--no-retrain", "--keep-backups", 1).exit_code == 4
    assert sorted(Path("backups").iterdir()) == kept


def test_a_failed_step_is_named_and_the_others_still_run(status, models_dir, bundle):
    shutil.copytree(models_dir, "models")
    assert run("maintain", "--no-retrain").exit_code == 0
    succeeded_at = status().last_success_at
    (Path("models") / bundle.version / "blend.onnx").write_bytes(b"damaged")
    result = run("maintain", "--no-retrain", "--backups", "orders.csv/backups")
    assert result.exit_code == 4 + 16 and "Old models deleted: 0." in result.stdout
    assert (status().state, status().last_success_at) == ("failed", succeeded_at)
    assert list(status().failures) == ["backup", "warm"] and "orders.csv" in status().failures["backup"]
