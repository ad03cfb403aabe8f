"""A stored profile of another format is never read as one of this: it is folded again from the history."""

import pytest

from nextbasket.customers.pages import PAGED_ITEMS
from nextbasket.jobs.warming import warm_store
from nextbasket.scoring.query import Query
from nextbasket.store import keys
from nextbasket.store.entries import TIME
from tests.stores import as_new, assert_sound, basket, day, new, opened

KEY = keys.shard_of("anna").user("anna")
WIDE = [basket(f"wide-{n}", n, "soup", *(f"item-{n}-{m}" for m in range(PAGED_ITEMS // 2))) for n in range(2)]


@pytest.fixture
async def engine(redis_url, released_models):
    """Anna's profile has pages."""
    async with opened(redis_url, released_models) as running:
        await running.add_many([("anna", as_new(each)) for each in (*WIDE, basket("last", 2, "soup"))])
        yield running


@pytest.fixture
def stored(shared_redis):
    return shared_redis.client


def profile_fields(stored):
    return {name: value for name, value in stored.hgetall(KEY).items() if name in (keys.HEAD, keys.TAIL, *keys.PAGES)}


def give_another_format(stored):
    """No part has a length that this format could read."""
    head = stored.hget(KEY, keys.HEAD)[: TIME.size] + b"\xff\xff other"
    stored.hset(KEY, mapping=dict.fromkeys(profile_fields(stored), b"other") | {keys.HEAD: head})


@pytest.mark.parametrize("asked", [{}, {"mode": "new"}, {"explain": True}, {"strategy": "frequency"}], ids=str)
async def test_a_read_answers_as_before_and_stores_the_profile_anew(engine, stored, asked):
    answer, fields = await engine.recommend("anna", Query(day(3), **asked)), profile_fields(stored)
    assert keys.PAGES[0] in fields
    give_another_format(stored)
    assert await engine.recommend("anna", Query(day(3), **asked)) == answer
    assert profile_fields(stored) == fields


async def test_warming_stores_the_profile_anew(engine, stored):
    fields = profile_fields(stored)
    give_another_format(stored)
    assert (await warm_store(engine), profile_fields(stored)) == (1, fields)


@pytest.mark.parametrize("day_number", [3, 1.5], ids=["in order", "late"])
async def test_a_write_stores_the_profile_anew(engine, stored, day_number):
    give_another_format(stored)
    await engine.add("anna", new("next", day_number, "item-0-0", "curry"))
    assert b"other" not in profile_fields(stored).values()
    await assert_sound(engine)


async def test_old_pages_go_when_the_new_profile_needs_none(engine, stored):
    give_another_format(stored)
    await engine.cancel("anna", "wide-0")
    assert profile_fields(stored).keys() == {keys.HEAD, keys.TAIL}
    await assert_sound(engine)
