from itertools import count, permutations

import pytest

from nextbasket.engine import StoreUnavailableError
from nextbasket.platforms.events import IgnoredError
from tests.deliveries import DAY, PRICE, SHOPIFY, WOOCOMMERCE, Order, bought, deliver
from tests.stores import assert_sound, history, new, opened

ANNA, BEN = "anna@example.com", "ben@example.com"
ORDER = Order(1001, ANNA, {"tea": 3, "jam": 1})


async def in_every_order(engine, story):
    """`story` gives the deliveries about an order. Each arrangement of them, doubled, gets an order of its own."""
    endings = []
    for number, places in enumerate(permutations(range(len(story(ORDER))))):
        deliveries = story(Order(number + 1, ANNA, ORDER.lines))
        await deliver(engine, *(deliveries[place] for place in places * 2))
        stored = await bought(engine)
        endings.append(
            {
                user: items
                for user in stored
                for key, items in stored[user].items()
                if key.lstrip("#") == str(number + 1)
            }
        )
    return endings


async def test_an_order_becomes_a_priced_basket_under_the_exports_ids(store_url, platform):
    async with opened(store_url) as engine:
        await deliver(engine, platform.order(Order(1001, "Anna@Example.com", {"tea": 3}, created=DAY)))
        (basket,) = await history(engine, ANNA)
    assert (basket.basket_id, basket.items, basket.prices) == (platform.basket_id(ORDER), {"tea": 3}, {"tea": PRICE})
    assert basket.timestamp_us == new("", 1).timestamp_us


async def test_the_newest_edit_wins_in_any_order(engine, platform):
    def story(order):
        return list(map(platform.order, [order, order.later(lines={"tea": 1}), order.later(DAY, lines={"rice": 2})]))

    assert await in_every_order(engine, story) == [{ANNA: {"rice": 2}}] * 6


async def test_an_outdated_delivery_says_so(engine, platform):
    await deliver(engine, platform.order(ORDER.later()))
    with pytest.raises(IgnoredError, match="outdated"):
        await engine.webhooks.receive(platform.order(ORDER).event())


async def test_a_refund_comes_off_once_in_any_order(engine):
    def story(order):
        first = order.refunded({"tea": 1})
        second = first.refunded({"tea": 1, "jam": 1})
        return [SHOPIFY.order(order), SHOPIFY.refund(first), SHOPIFY.order(first), SHOPIFY.refund(second)]

    assert await in_every_order(engine, story) == [{ANNA: {"tea": 1}}] * 24


async def test_refunding_every_line_cancels_the_basket(engine):
    await deliver(engine, SHOPIFY.order(ORDER), SHOPIFY.refund(ORDER.refunded(ORDER.lines)))
    assert (await engine.export_user(ANNA)).cancelled == ["#1001"]


@pytest.mark.parametrize("seconds", [0, 1])
async def test_a_cancellation_stands_in_any_order_even_within_one_second(engine, platform, seconds):
    def story(order):
        return [platform.order(order), platform.order(order.later(seconds, status="cancelled"))]

    assert await in_every_order(engine, story) == [{}] * 2


async def test_of_two_edits_in_one_second_the_later_arrival_wins_over_any_repeat(engine, platform):
    first, second = (platform.order(ORDER.later(lines={sku: 1})) for sku in ("tea", "jam"))
    await deliver(engine, first, second, first)
    assert [basket.items for basket in await history(engine, ANNA)] == [{"jam": 1}]


async def test_a_deleted_order_stays_deleted_in_any_order(engine, platform):
    def story(order):
        return [platform.order(order), platform.order(order.later()), platform.deletion(order)]

    assert await in_every_order(engine, story) == [{}] * 6


async def test_a_failed_order_counts_once_it_is_paid(engine, platform):
    def story(order):
        return [platform.order(order.later(0, status="unpaid")), platform.order(order.later())]

    assert await in_every_order(engine, story) == [{ANNA: ORDER.lines}] * 2


async def test_an_order_moves_to_another_email_in_any_order(engine, platform):
    def story(order):
        return list(map(platform.order, [order, order.later(email="typo@example.com"), order.later(DAY, email=BEN)]))

    assert await in_every_order(engine, story) == [{BEN: ORDER.lines}] * 6
    await assert_sound(engine)


async def test_a_restored_order_is_back_in_any_order(engine):
    def story(order):
        return [WOOCOMMERCE.order(order), WOOCOMMERCE.deletion(order), WOOCOMMERCE.restoration(order.later())]

    assert await in_every_order(engine, story) == [{ANNA: ORDER.lines}] * 6


async def test_an_order_whose_personal_data_was_removed_is_nobodys(engine):
    await deliver(engine, WOOCOMMERCE.order(ORDER), WOOCOMMERCE.order(ORDER.later(email="deleted@site.invalid")))
    assert await bought(engine) == {}


async def test_an_order_can_go_to_the_trash_twice(engine):
    restoration = WOOCOMMERCE.restoration(ORDER.later())
    await deliver(engine, WOOCOMMERCE.order(ORDER), WOOCOMMERCE.deletion(ORDER), restoration)
    await deliver(engine, WOOCOMMERCE.deletion(ORDER), restoration)
    assert await bought(engine) == {}
    await deliver(engine, WOOCOMMERCE.restoration(ORDER.later(DAY)))
    assert await bought(engine) == {ANNA: {"1001": ORDER.lines}}


@pytest.mark.parametrize("basket_id", ["#1001", "5001001"])
@pytest.mark.parametrize("early", [False, True])
async def test_a_cancellation_through_the_api_outlasts_deliveries(engine, basket_id, early):
    await deliver(engine, *[SHOPIFY.order(ORDER)] * (not early))
    await engine.cancel(ANNA, basket_id)
    await deliver(engine, SHOPIFY.order(ORDER), SHOPIFY.order(ORDER.later()))
    assert await bought(engine) == {}


async def test_a_platforms_order_id_cancels_nobody_elses_basket(engine):
    await deliver(engine, SHOPIFY.order(ORDER))
    await engine.add(ANNA, new("5001001", 0, "rice"))
    await engine.cancel(BEN, "5001001")
    await engine.cancel(ANNA, "5001001")
    assert await bought(engine) == {ANNA: {"#1001": ORDER.lines}}


async def test_a_delivery_that_fails_at_any_write_is_finished_by_its_repeat(engine, monkeypatch):
    """The delivery changes a customer's email and brings them a guest's order, so it writes to many shards."""
    router = engine.store._router
    write, writes_left = router.write, -1

    async def failing(commands, **options):
        nonlocal writes_left
        if (writes_left := writes_left - 1) == -1:
            raise StoreUnavailableError("Redis is away.")
        return await write(commands, **options)

    monkeypatch.setattr(router, "write", failing)
    for n in count():
        old, present, guest = (f"{name}{n}@example.com" for name in ("old", "new", "guest"))
        own, given = Order(2 * n + 1, old, {"tea": 1}, customer=n + 1), Order(2 * n + 2, guest, {"jam": 1}, DAY)
        await deliver(engine, SHOPIFY.order(own), SHOPIFY.order(given))
        delivery, writes_left = SHOPIFY.order(given.later(email=present, customer=n + 1)), n
        try:
            await deliver(engine, delivery)
            break
        except StoreUnavailableError:
            await deliver(engine, delivery)
        stored = await bought(engine)
        assert stored[present] == {f"#{own.number}": own.lines, f"#{given.number}": given.lines}
        assert not stored.keys() & {old, guest}
    assert n > 10
