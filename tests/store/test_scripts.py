import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nextbasket.jobs.importing import import_orders
from nextbasket.store import node
from nextbasket.store.keys import shard_of
from nextbasket.store.reads import Wanted
from nextbasket.store.scripts import MAX_WORDS, Script, spelled_out
from tests.stores import as_new, assert_sound, basket, history, opened, orders_of

ECHO = Script("return ARGV")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(words=st.lists(st.binary() | st.text() | st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=8))
def test_a_script_gets_the_same_arguments_whether_or_not_they_are_packed(shared_redis, words):
    def echoed(arguments):
        _, command = spelled_out(ECHO(0, [], arguments))
        assert len(command) <= MAX_WORDS
        return shared_redis.client.execute_command(*command)

    times = MAX_WORDS // len(words) + 1
    assert echoed(words * times) == echoed(words) * times


@pytest.fixture
def longest_request(monkeypatch):
    lengths, round_trip = [], node._round_trip

    def measuring(connection, commands):
        lengths.extend(map(len, commands))
        return round_trip(connection, commands)

    monkeypatch.setattr(node, "_round_trip", measuring)
    return lambda: max(lengths)


async def test_no_request_is_too_long_for_one_huge_customer(redis_url, longest_request):
    baskets = [basket(f"{n:04}", n / 1_000, "tea") for n in range(4_200)]
    async with opened(redis_url) as engine:
        await import_orders(engine, orders_of([("till", baskets)]))
        repeated = await engine.add_many([("till", as_new(each)) for each in baskets])
        assert {added.outcome for added in repeated} == {"retry"}
        assert await history(engine, "till") == baskets
        await assert_sound(engine)
    assert longest_request() <= 3_999


async def test_no_request_is_too_long_for_many_customers_of_one_shard(redis_url, longest_request):
    user_ids = [user_id for n in range(140_000) if shard_of(user_id := f"u{n}").number == 0]
    assert 2 * len(user_ids) > MAX_WORDS
    async with opened(redis_url) as engine:
        await engine.writer.edit([Wanted(user_id) for user_id in user_ids], lambda draft: draft.cancel("1"))
        assert await engine.store.users.count() == len(user_ids)
    assert longest_request() <= 3_999
