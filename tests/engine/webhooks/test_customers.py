from itertools import permutations

import pytest

from nextbasket.engine.clock import now_us
from nextbasket.jobs.backups import restore_backup, write_backup
from tests.deliveries import DAY, SHOPIFY, WOOCOMMERCE, Order, bought, deliver, number_of
from tests.planted import START_US
from tests.stores import new, opened

OLD, NEW = "old@example.com", "new@example.com"
ORDER = Order(1001, OLD, {"secret-tea": 1}, customer=77_123_456)


async def owner(engine, platform, customer=ORDER.customer):
    alias = f"gid://{platform.name}/Customer/{customer}"
    return (await engine.webhooks.aliases.resolve([alias])).get(alias)


async def links(engine):
    return repr([batch async for batch in engine.store.links.all()])


@pytest.mark.parametrize("places", list(permutations(range(3))))
async def test_a_changed_email_takes_the_history_along_in_any_order(engine, platform, places):
    later = Order(1002, NEW, {"jam": 1}, 2 * DAY, customer=ORDER.customer)
    story = [platform.order(ORDER), platform.customer(ORDER.customer, NEW, DAY), platform.order(later)]
    await deliver(engine, *(story[place] for place in places * 2))
    assert await bought(engine) == {NEW: {platform.basket_id(order): order.lines for order in (ORDER, later)}}
    assert await owner(engine, platform) == NEW
    assert OLD not in await links(engine)


async def test_an_email_can_be_changed_back(engine, platform):
    changes = [platform.customer(ORDER.customer, email, days * DAY) for days, email in ((1, NEW), (2, OLD))]
    await deliver(engine, platform.order(ORDER), *changes, *changes, platform.order(ORDER.later(lines={"jam": 1})))
    assert await bought(engine) == {OLD: {platform.basket_id(ORDER): {"jam": 1}}}


async def test_an_orders_contact_email_merges_nobody(engine):
    gift = SHOPIFY.order(Order(1002, OLD, {"jam": 1}, DAY, customer=ORDER.customer)).having(email="friend@example.com")
    await deliver(engine, SHOPIFY.order(ORDER), gift, SHOPIFY.customer(ORDER.customer, OLD, 2 * DAY))
    assert (await bought(engine)).keys() == {OLD, "friend@example.com"}


async def test_another_customers_email_on_a_bill_merges_nobody(engine):
    await deliver(engine, WOOCOMMERCE.customer(5, OLD, 0), WOOCOMMERCE.order(ORDER))
    await deliver(engine, WOOCOMMERCE.customer(ORDER.customer, NEW, DAY))
    assert (await bought(engine)).keys() == {OLD}


async def test_a_customer_without_an_email_goes_by_their_alias_until_they_have_one(engine):
    await deliver(engine, SHOPIFY.order(Order(1001, None, {"tea": 1}, customer=7)))
    assert (await bought(engine)).keys() == {"gid://shopify/Customer/7"}
    await deliver(engine, SHOPIFY.customer(7, NEW, DAY))
    assert await bought(engine) == {NEW: {"#1001": {"tea": 1}}}


async def test_baskets_posted_under_an_alias_join_the_customer_once_it_is_known(engine):
    await engine.add(f"gid://shopify/Customer/{ORDER.customer}", new("early", 0, "jam"))
    await deliver(engine, SHOPIFY.order(ORDER))
    assert await bought(engine) == {OLD: {"early": {"jam": 1}, "#1001": ORDER.lines}}


@pytest.mark.parametrize("places", list(permutations(range(3))))
async def test_merged_customers_are_one_in_any_order(engine, places):
    story = [
        SHOPIFY.order(ORDER),
        SHOPIFY.order(Order(1002, NEW, {"jam": 1}, customer=5)),
        SHOPIFY.merge(5, ORDER.customer),
    ]
    await deliver(engine, *(story[place] for place in places * 2), SHOPIFY.customer_deletion(ORDER.customer))
    assert await bought(engine) == {NEW: {"#1001": ORDER.lines, "#1002": {"jam": 1}}}
    assert await owner(engine, SHOPIFY) == NEW


async def test_an_alias_and_its_orders_follow_a_merge_through_the_api(engine):
    await deliver(engine, SHOPIFY.order(ORDER))
    await engine.merge(OLD, "account-1")
    assert await owner(engine, SHOPIFY) == "account-1"
    await deliver(engine, SHOPIFY.deletion(ORDER))
    assert await bought(engine) == {}


@pytest.mark.parametrize("way", ["api", "deletion", "redaction", "redaction by email"])
async def test_a_forgotten_customer_leaves_no_link_and_late_deliveries_bring_none_back(store_url, way):
    story = [SHOPIFY.order(ORDER), SHOPIFY.customer(ORDER.customer, NEW, DAY)]
    stale = [
        SHOPIFY.order(ORDER.later()),
        SHOPIFY.order(Order(9, "older@example.com", {"jam": 1}, customer=ORDER.customer)),
    ]
    requests = {
        "deletion": SHOPIFY.customer_deletion(ORDER.customer),
        "redaction": SHOPIFY.redaction(ORDER.customer, NEW, ORDER),
        "redaction by email": SHOPIFY.redaction(None, NEW),
    }
    async with opened(store_url) as engine:
        await deliver(engine, *story)
        await (engine.forget(NEW) if way == "api" else deliver(engine, requests[way]))
        for deliveries in ([], story + stale):
            await deliver(engine, *deliveries)
            assert await engine.store.users.count() == 0
            assert await owner(engine, SHOPIFY) is None
            assert not [text for text in ("example.com", str(ORDER.customer), "Line(") if text in await links(engine)]


async def test_a_deletion_that_overtakes_the_customers_orders_keeps_them_out(engine, platform):
    await engine.add(OLD, new("imported", 0, "jam"))
    await deliver(engine, platform.customer_deletion(ORDER.customer), platform.order(ORDER))
    assert await bought(engine) == {}


async def test_a_later_order_makes_a_forgotten_customer_anew(engine, platform):
    await deliver(engine, platform.order(ORDER), platform.customer_deletion(ORDER.customer))
    later = Order(1002, OLD, {"jam": 1}, (now_us() - START_US) // 10**6 + 2, customer=ORDER.customer)
    await deliver(engine, platform.order(later), platform.order(ORDER))
    assert await bought(engine) == {OLD: {platform.basket_id(later): later.lines}}
    assert await owner(engine, platform) == OLD


async def test_a_customer_can_be_forgotten_in_a_full_redis(engine, shared_redis):
    await deliver(engine, SHOPIFY.order(ORDER))
    shared_redis.client.config_set("maxmemory", 1)
    try:
        assert await engine.forget(OLD)
    finally:
        shared_redis.client.config_set("maxmemory", 0)
    assert OLD not in await links(engine)


async def test_aliases_and_what_is_outdated_survive_a_backup_into_a_cluster(engine, cluster_url, tmp_path):
    edited = ORDER.later(lines={"jam": 2})
    await deliver(engine, SHOPIFY.order(edited))
    await write_backup(engine, tmp_path / "backup.gz")
    async with opened(cluster_url) as restored:
        await restore_backup(restored, tmp_path / "backup.gz")
        await deliver(restored, SHOPIFY.order(ORDER))
        assert await bought(restored) == {OLD: {"#1001": edited.lines}}
        aliases = [f"gid://shopify/Customer/{ORDER.customer}", f"gid://shopify/ProductVariant/{number_of('jam')}"]
        assert await restored.webhooks.aliases.resolve(aliases) == dict(zip(aliases, [OLD, "jam"], strict=True))


async def test_a_restore_brings_back_no_link_of_a_customer_who_was_forgotten_since(engine, cluster_url, tmp_path):
    await deliver(engine, SHOPIFY.order(ORDER))
    await write_backup(engine, tmp_path / "backup.gz")
    async with opened(cluster_url) as live:
        await live.forget(OLD)
        await restore_backup(live, tmp_path / "backup.gz", merge=True)
        assert not [text for text in (OLD, "Line(") if text in await links(live)]
