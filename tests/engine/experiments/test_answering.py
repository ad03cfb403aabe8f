import asyncio

import pytest

from nextbasket.engine import StoreUnavailableError
from nextbasket.engine.clock import now_us
from nextbasket.engine.experiments.live import FRESH_SECONDS
from nextbasket.errors import InvalidInputError
from nextbasket.experiments.experiment import Arm
from nextbasket.scoring.query import Query
from tests.experimenting import ask, order, totals, user_in
from tests.stores import day, opened


async def test_each_arm_answers_in_its_way_and_counts_its_customer(engine, experiment):
    held, shown = user_in(experiment, 0), user_in(experiment, 1)
    await engine.add_many([(held, order(1, "1", day(0))), (shown, order(1, "1", day(0)))])
    nothing, something = await ask(engine, held), await ask(engine, shown)
    assert (nothing.arm, nothing.source, nothing.items) == ("none", "held_out", [])
    assert (something.arm, something.strategy, something.items[0].item_id) == ("shown", "frequency", "tea")
    assert await totals(engine) == [(1, 0, 0), (1, 0, 0)]


async def test_an_anonymous_visitor_gets_the_control_and_is_not_counted(engine):
    assert (await ask(engine, None)).arm == "none"
    assert await totals(engine) == [(0, 0, 0), (0, 0, 0)]


async def test_a_repeated_exposure_is_one_read(engine, monkeypatch):
    monkeypatch.setattr("nextbasket.engine.experiments.live.FRESH_SECONDS", 3_600)
    await ask(engine, "anna")
    router, sent = engine.store._router, []
    await router.changes.close()
    route = router.route
    monkeypatch.setattr(router, "route", lambda commands, **how: sent.extend(commands) or route(commands, **how))
    await ask(engine, "anna")
    assert [words[0] for _, words in sent] == ["HMGET"]


async def test_workers_that_expose_at_once_agree_and_count_each_customer_once(engine, store_url, models_dir):
    users = [f"user-{n}" for n in range(30)]
    async with opened(store_url, models_dir) as other:
        answers = await asyncio.gather(*(ask(worker, user) for worker in (engine, other, engine) for user in users))
    arms = [answer.arm for answer in answers]
    assert arms == arms[:30] * 3
    assert [customers for customers, _, _ in await totals(engine)] == [arms.count(arm) / 3 for arm in ("none", "shown")]


async def test_a_question_about_the_past_counts_from_the_present(engine, experiment):
    user = user_in(experiment, 1)
    await engine.add(user, order(5, "old", day(10)))
    await engine.recommend(user, Query(day(1), experiment="test"), at_given=True)
    await engine.add(user, order(7))
    assert (await totals(engine))[1] == (1, 1, 7)


async def test_a_query_that_one_arm_would_refuse_is_refused_in_all_and_counts_nobody(engine, experiment):
    for arm in (0, 1):
        with pytest.raises(InvalidInputError, match="auto"):
            await ask(engine, user_in(experiment, arm), k=None)
    assert await totals(engine) == [(0, 0, 0), (0, 0, 0)]


async def test_another_worker_follows_a_start_at_once_and_a_stop_soon(engine, store_url, models_dir):
    async with opened(store_url, models_dir) as other:
        with pytest.raises(InvalidInputError, match="experiment"):
            await ask(other, "anna", "new")
        await engine.experiments.start("new", (Arm("a", 0.5), Arm("b", 0.5)))
        assert (await ask(other, "anna", "new")).arm
        await engine.experiments.stop("new")
        await ask(other, "late", "new")
        await asyncio.sleep(FRESH_SECONDS)
        assert (await ask(other, "anna", "new")).arm is None
    assert sum(customers for customers, _, _ in await totals(engine, "new")) == 1


async def test_on_a_full_redis_new_customers_of_every_arm_are_refused_and_counted_ones_served(start_redis, models_dir):
    redis = start_redis()
    async with opened(redis.url, models_dir) as engine:
        experiment, _ = await engine.experiments.start("test", (Arm("none", 0.5, hold_out=True), Arm("shown", 0.5)))
        known = await ask(engine, "anna")
        redis.client.config_set("maxmemory", 1)
        for arm in (0, 1):
            with pytest.raises(StoreUnavailableError):
                await engine.recommend(user_in(experiment, arm), Query(now_us(), experiment="test"))
        assert (await ask(engine, "anna")).arm == known.arm
        assert sum(customers for customers, _, _ in await totals(engine)) == 1
