"""What users stored with the first release opens, whole, and gives the answers that it gave."""

import gzip
import json
import math
import statistics

import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.jobs.backups import restore_backup
from nextbasket.model.registry import Registry
from tests.redis_servers import RedisServer
from tests.released.fixtures import BACKUP, HERE, ORDERS, VERSION, exchanges, load_store
from tests.servers import running_service
from tests.stores import assert_sound, new, opened


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """Serves the released bundle from the released store."""
    folder = tmp_path_factory.mktemp("released")
    with RedisServer(folder / "redis") as server:
        load_store(server)
        with running_service(folder, HERE / "models", "--redis-url", server.url) as service:
            yield service.http


def assert_holds(found, pinned, where):
    """A later release may add fields. Numbers may differ as they do between processors."""
    if isinstance(pinned, dict):
        for name, value in pinned.items():
            assert_holds(found[name], value, f"{where}.{name}")
    elif isinstance(pinned, list):
        assert len(found) == len(pinned), where
        for place, (ours, theirs) in enumerate(zip(found, pinned, strict=True)):
            assert_holds(ours, theirs, f"{where}[{place}]")
    else:
        assert found == (pytest.approx(pinned, rel=1e-3, abs=1e-5) if isinstance(pinned, float) else pinned), where


def assert_repeated(http, pinned):
    assert pinned
    for exchange in pinned:
        answer = http.request(exchange["method"], exchange["path"], json=exchange["body"]).raise_for_status().json()
        assert_holds(answer, exchange["answer"], f"{exchange['path']} {json.dumps(exchange['body'])} ")


def test_the_released_bundle_and_store_rank_about_as_they_did(http):
    """Store-wide figures have changed their meaning since, so scores may move a little, and near ties may swap."""
    kept = []
    for exchange in exchanges("/recommendations"):
        pinned = exchange["answer"]
        answer = http.request(exchange["method"], exchange["path"], json=exchange["body"]).raise_for_status().json()
        assert_holds(answer, {name: value for name, value in pinned.items() if name != "items"}, exchange["path"])
        then, now = ({item["item_id"]: item["score"] for item in each["items"]} for each in (pinned, answer))
        if then:
            kept.append(gain(now, then) / gain(then, then))
            both = then.keys() & now.keys()
            assert {key: now[key] for key in both} == pytest.approx({key: then[key] for key in both}, rel=0.1, abs=0.05)
    assert statistics.mean(kept) > 0.99


def gain(item_ids, worth):
    return sum(worth.get(item_id, 0) / math.log2(rank + 2) for rank, item_id in enumerate(item_ids))


def test_customers_and_items_read_as_they_did(http):
    pats = exchanges("@")
    assert_repeated(http, [each for each in exchanges() if each["method"] == "GET" and each not in pats])


def test_two_spellings_of_an_email_address_have_become_one_customer(http):
    pats = exchanges("@")
    found = http.get(pats[0]["path"]).json()
    for field in ("baskets", "cancelled", "muted"):
        pinned = [entry for pat in pats for entry in pat["answer"][field]]
        assert sorted(found[field], key=str) == sorted(pinned, key=str)


async def test_the_released_store_is_sound_and_takes_writes(released_url, released_models):
    async with opened(released_url, released_models) as engine:
        await assert_sound(engine)
        assert (await engine.add("walk-in", new("next", 101, "bulk-7", "soup"))).outcome == "stored"
        assert (await engine.add("user-2", new("2-13", 101, "soup"))).outcome == "cancelled"
        assert await engine.cancel("user-1", "1-3")
        await assert_sound(engine)


async def test_the_released_backup_restores_what_the_released_store_holds(redis_url, start_redis, released_models):
    async def contents(engine):
        user_ids = [user_id async for batch in engine.store.users.ids() for user_id in batch]
        await engine.live_shop.catch_up()
        items = engine.items(["kimchi", "pasta", "odd-0", "staple-11", "bulk-7"])
        return {user_id: await engine.export_user(user_id) for user_id in user_ids}, items

    load_store(server := start_redis())
    async with opened(server.url, released_models) as released, opened(redis_url, released_models) as restored:
        await restore_backup(restored, BACKUP)
        users, items = await contents(restored)
        assert (users, items) == await contents(released)
        assert sum(len(user.baskets) for user in users.values()) == 1_726
        await assert_sound(restored)


def test_a_retrain_is_compared_with_the_released_bundle_and_can_be_rolled_back(released_models, tmp_path):
    def run(*words):
        result = CliRunner().invoke(app, [*map(str, words), "--models", str(released_models)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return " ".join(result.stdout.split())

    (orders := tmp_path / "orders.csv").write_bytes(gzip.decompress(ORDERS.read_bytes()))
    assert f"and that of {VERSION} is 0." in run("train", orders, "--gamma", 0.5, "--epochs", 1, "--force")
    assert Registry(released_models).active() != VERSION
    run("models", "rollback")
    assert Registry(released_models).active() == VERSION
