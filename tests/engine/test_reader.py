import asyncio
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from nextbasket.engine import NoModelError
from nextbasket.engine.accuracy import ndcg
from nextbasket.errors import InvalidInputError
from nextbasket.jobs.importing import import_orders
from nextbasket.jobs.warming import warm_store
from nextbasket.model.registry import Registry
from nextbasket.scoring.query import STRATEGIES, Answer, Query, Recommendation
from nextbasket.shop.item import ItemFacts
from nextbasket.store import keys
from tests.planted import planted_histories
from tests.stores import assert_sound, day, eventually, new, opened, orders_of

HISTORIES = planted_histories(users=12, baskets=6)
USERS = [user_id for user_id, _ in HISTORIES]
LATER = Query(day(50))


class Recorder:
    def __init__(self):
        self.calls = defaultdict(list)

    def __getattr__(self, name):
        return lambda *arguments: self.calls[name].append(arguments)


@pytest.fixture
def observer():
    return Recorder()


@pytest.fixture
def models(models_dir, tmp_path):
    return Path(shutil.copytree(models_dir, tmp_path / "models"))


@pytest.fixture
async def engine(redis_url, models, observer):
    async with opened(redis_url, models, observer) as running:
        await import_orders(running, orders_of(HISTORIES))
        await running.live_shop.catch_up()
        observer.calls.clear()
        yield running


async def listed(engine, user_id, query=LATER, **options):
    return [item.item_id for item in (await engine.recommend(user_id, query, **options)).items]


def bought(at_day):
    return Query(day(at_day), strategy="frequency", mode="repeat", fallback=False)


async def test_concurrent_calls_share_one_round_trip_and_one_batch(engine, observer):
    users = [*USERS, "stranger", None]
    together = await asyncio.gather(*(listed(engine, user_id) for user_id in users))
    assert (len(observer.calls["redis_time"]), observer.calls["answered"]) == (1, [(14, 2)])
    assert together == [await listed(engine, user_id) for user_id in users]


async def test_best_sellers_that_were_asked_for_are_no_fallback(engine, observer):
    await engine.recommend(USERS[0], Query(day(200), strategy="popular"))
    assert observer.calls["answered"] == [(1, 0)]


async def test_a_call_never_gets_a_read_that_was_sent_before_it_came(engine, monkeypatch):
    summaries, under_way, release = engine.store.users.summaries, asyncio.Event(), asyncio.Event()

    async def slow(wanted):
        found = await summaries(wanted)
        under_way.set()
        await release.wait()
        return found

    monkeypatch.setattr(engine.store.users, "summaries", slow)
    early = engine.recommend("anna", LATER)
    await under_way.wait()
    await engine.add("anna", new("1", 0, "soup"))
    late = engine.recommend("anna", LATER)
    release.set()
    assert [(await early).source, (await late).source] == ["popular", "personal"]


async def test_a_bad_query_or_a_caller_who_leaves_fails_no_other_call(engine):
    calls = [engine.recommend("user-0", query) for query in (LATER, Query(day(50), None, "popular"), LATER)]
    calls[0].cancel()
    _, bad, good = await asyncio.gather(*calls, return_exceptions=True)
    assert isinstance(bad, InvalidInputError)
    assert len(good.items) == 10


async def test_a_given_time_counts_only_earlier_baskets_and_the_present_counts_all(engine):
    await engine.add_many([("anna", new("1", 10, "soup")), ("anna", new("2", 20, "curry"))])
    assert await listed(engine, "anna", bought(10), at_given=True) == []
    assert await listed(engine, "anna", bought(20), at_given=True) == ["soup"]
    assert sorted(await listed(engine, "anna", bought(20.01), at_given=True)) == ["curry", "soup"]
    assert sorted(await listed(engine, "anna", bought(19.5))) == ["curry", "soup"]


async def test_a_read_sees_a_new_item_that_another_worker_has_just_stored(engine, redis_url, models):
    async with opened(redis_url, models) as other_worker:
        await other_worker.add("anna", new("1", 10, "durian"))
    assert await listed(engine, "anna", Query(day(50), mode="repeat")) == ["durian"]


@pytest.mark.parametrize("user_id", ["user-0", "stranger"])
async def test_muted_and_unavailable_items_leave_every_strategy_and_path(engine, user_id):
    await engine.mute(user_id, "soup")
    await engine.update_items([ItemFacts("curry", available=False)])
    for strategy in STRATEGIES:
        for at_day in (30, 50):
            found = await listed(engine, user_id, Query(day(at_day), 100, strategy), at_given=True)
            assert {"soup", "curry", "pasta"} & set(found) == {"pasta"}
    await engine.unmute(user_id, "soup")
    assert "soup" in await listed(engine, user_id, Query(day(50), 100))


async def test_a_new_model_takes_over_with_no_failed_call_and_rebuilds_each_profile_once(
    engine, models, second_bundle, observer, monkeypatch
):
    shutil.copytree(second_bundle, models / second_bundle.name)
    Registry(models).activate(second_bundle.name)
    rebuilt, profiles = [], engine.model.profiles
    monkeypatch.setattr(engine.model, "profiles", lambda users, *rest: rebuilt.extend(users) or profiles(users, *rest))
    swap = asyncio.create_task(engine.model.refresh())
    versions = set()
    while versions != {second_bundle.name}:
        answers = await asyncio.gather(*(engine.recommend(user_id, LATER) for user_id in USERS[:5] * 30))
        versions = {answer.model_version for answer in answers}
    await swap
    assert len(rebuilt) == 5
    assert [manifest.version for (manifest,) in observer.calls["model_changed"]] == [second_bundle.name]
    assert [await warm_store(engine), await warm_store(engine)] == [7, 0]
    await assert_sound(engine)


async def test_a_bad_bundle_is_logged_once_and_the_old_one_serves_on(redis_url, models, second_bundle, caplog):
    async with opened(redis_url, models, poll_seconds=0.01) as engine:
        first = Registry(models).active()
        shutil.copytree(second_bundle, models / second_bundle.name)
        Registry(models).activate(second_bundle.name)
        (models / second_bundle.name / "blend.onnx").write_bytes(b"half")

        async def logged():
            return "checksum" in caplog.text

        await eventually(logged)
        await asyncio.sleep(0.05)
        assert caplog.text.count("checksum") == 1
        assert (await engine.recommend("anna", LATER)).model_version == first


async def test_baskets_stored_without_a_model_serve_once_there_is_one(engine, redis_url):
    async with opened(redis_url) as without:
        await without.add("anna", new("1", 10, "soup"))
        assert not (await without.readiness()).ready
        with pytest.raises(NoModelError):
            await without.recommend("anna", LATER)
    assert await listed(engine, "anna", Query(day(50), mode="repeat")) == ["soup"]


async def test_a_profile_of_another_format_is_folded_again(engine, shared_redis):
    expected = await listed(engine, "user-0")
    for user_id in USERS[:2]:
        key = keys.shard_of(user_id).user(user_id)
        shared_redis.client.hset(key, keys.HEAD, shared_redis.client.hget(key, keys.HEAD)[:8] + b"\xff\xff other")
    assert await listed(engine, "user-0") == expected
    await engine.add("user-1", new("next", 49, "soup"))
    await assert_sound(engine)


async def test_an_arriving_basket_is_scored_against_the_answers_just_before_it(engine, observer):
    arriving = new("next", 50, "soup", "durian")
    before = [await engine.recommend("user-0", Query(day(50), strategy=name)) for name in (None, "frequency")]
    for user_id in ("user-0", "user-0", "first-timer"):
        await engine.add(user_id, arriving)
    assert observer.calls["accuracy"] == [tuple(ndcg(answer, arriving.items) for answer in before)]
    assert observer.calls["items_stored"] == [(2, 1), (2, 1)]


def test_ndcg_on_paper():
    answer = Answer(None, "", "learned", "personal", [Recommendation(item_id, 0) for item_id in "abc"])
    assert ndcg(answer, {"c", "z"}) == pytest.approx(0.5 / (1 + 0.63093))
