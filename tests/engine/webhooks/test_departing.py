import asyncio
from itertools import permutations

import pytest

from nextbasket.store.held import HELD_SECONDS
from tests.deliveries import DAY, SHOPIFY, Order, bought, deliver
from tests.stores import assert_sound, new, opened

GONE, KEPT = "gone@example.com", "kept@example.com"
ORDER, KEPT_ORDER = Order(1001, GONE, {"tea": 2}, customer=7), Order(1002, KEPT, {"jam": 1}, customer=5)
DELETION, MERGE = SHOPIFY.customer_deletion(7), SHOPIFY.merge(5, 7)
BOTH = {KEPT: {"#1001": ORDER.lines, "#1002": KEPT_ORDER.lines}}


@pytest.fixture
async def shop(engine):
    await deliver(engine, SHOPIFY.order(ORDER), SHOPIFY.order(KEPT_ORDER))
    return engine


@pytest.mark.parametrize("places", list(permutations(range(3))))
@pytest.mark.parametrize("deletion", [DELETION, DELETION.having(email=GONE)], ids=["by id", "with its email"])
async def test_a_merge_and_the_deletion_that_it_causes_lose_nothing_in_any_order(engine, places, deletion):
    await engine.add(GONE, new("imported", 0, "oats"))
    story = [SHOPIFY.order(ORDER), deletion, MERGE]
    await deliver(engine, SHOPIFY.order(KEPT_ORDER), *(story[place] for place in places * 2))
    assert await bought(engine) == {KEPT: BOTH[KEPT] | {"imported": {"oats": 1}}}


async def test_a_deleted_customer_is_gone_until_the_merge_comes_and_then_whole(store_url, tmp_path):
    async with opened(store_url) as engine:
        await deliver(engine, SHOPIFY.order(ORDER), SHOPIFY.order(KEPT_ORDER))
        await engine.mute(GONE, "salt")
        await deliver(engine, DELETION)
        assert (await bought(engine)).keys() == {KEPT}
        await deliver(engine, MERGE, SHOPIFY.refund(ORDER.refunded({"tea": 1})))
        await SHOPIFY.import_export(engine, tmp_path, Order(900, GONE, {"oats": 1}))
        assert await bought(engine) == {KEPT: {"#900": {"oats": 1}, "#1001": {"tea": 1}, "#1002": {"jam": 1}}}
        assert (await engine.export_user(KEPT)).muted == ["salt"]
        await assert_sound(engine)


async def test_a_deletion_and_its_merge_may_come_at_once(shop):
    await asyncio.gather(deliver(shop, DELETION), deliver(shop, MERGE))
    assert await bought(shop) == BOTH


async def test_an_order_deleted_between_the_two_stays_out(shop):
    await deliver(shop, DELETION, SHOPIFY.deletion(ORDER), MERGE)
    assert await bought(shop) == {KEPT: {"#1002": KEPT_ORDER.lines}}


async def test_two_merges_in_a_row_may_both_follow_their_deletions(shop):
    await deliver(shop, SHOPIFY.customer(3, "last@example.com", DAY), DELETION, SHOPIFY.customer_deletion(5))
    await deliver(shop, MERGE, SHOPIFY.merge(3, 5))
    assert await bought(shop) == {"last@example.com": BOTH[KEPT]}


async def test_a_merged_customers_deletion_spares_the_email_that_the_kept_one_took_over(shop):
    await deliver(shop, MERGE, SHOPIFY.customer(5, GONE, DAY), DELETION.having(email=GONE))
    assert await bought(shop) == {GONE: BOTH[KEPT]}


@pytest.mark.parametrize("way", ["api", "redaction by id", "redaction by email"])
async def test_the_copy_is_unreadable_and_expires_and_a_redaction_removes_it(shop, shared_redis, way):
    redis = shared_redis.client
    await deliver(shop, DELETION, SHOPIFY.order(ORDER.later()))
    held = redis.keys("*:held:*")
    assert held and all(0 < redis.ttl(key) <= HELD_SECONDS for key in held)
    assert GONE not in repr([redis.lrange(key, 0, -1) for key in held])
    redaction = SHOPIFY.redaction(7, None) if way == "redaction by id" else SHOPIFY.redaction(None, GONE)
    await (shop.forget(GONE) if way == "api" else deliver(shop, redaction))
    await deliver(shop, DELETION, MERGE)
    assert not redis.keys("*:held:*")
    assert await bought(shop) == {KEPT: {"#1002": KEPT_ORDER.lines}}
