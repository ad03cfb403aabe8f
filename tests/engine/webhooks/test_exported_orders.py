import pytest

from nextbasket.jobs.catalogues import import_catalogue
from nextbasket.jobs.importing import import_orders
from nextbasket.orders import read_orders
from nextbasket.shop.item import ItemFacts
from tests.deliveries import DAY, SHOPIFY, WOOCOMMERCE, Order, WooCommerce, bought, deliver
from tests.stores import basket, opened, orders_of

ANNA, BEN = "anna@example.com", "ben@example.com"
ORDER = Order(1001, ANNA, {"tea": 3, "jam": 1}, created=30)
LATER = Order(1002, "cleo@example.com", {"rice": 1}, 5 * DAY)  # an export that holds it is newer than any change


async def items_by_user(engine):
    """Of `ORDER`."""
    return {user: list(own.values()) for user, own in (await bought(engine)).items() if user != LATER.email}


@pytest.mark.parametrize("imported_first", [False, True])
async def test_an_order_seen_both_ways_is_one_basket(store_url, platform, tmp_path, imported_first):
    async with opened(store_url) as engine:
        await deliver(engine, *[platform.order(ORDER)] * (not imported_first))
        report = await platform.import_export(engine, tmp_path, ORDER)
        await deliver(engine, platform.order(ORDER))
        assert await items_by_user(engine) == {ANNA: [ORDER.lines]}
    assert (report.stored, report.delivered, report.mended) == (imported_first, not imported_first, 0)


@pytest.mark.parametrize("imported_first", [False, True])
@pytest.mark.parametrize("change", [{"lines": {"tea": 1}}, {"status": "cancelled"}, {"email": BEN}], ids=str)
async def test_an_old_export_undoes_no_delivery(engine, platform, tmp_path, imported_first, change):
    changed = ORDER.later(**change)
    await (
        platform.import_export(engine, tmp_path, ORDER, LATER)
        if imported_first
        else deliver(engine, platform.order(ORDER))
    )
    await deliver(engine, platform.order(changed))
    await platform.import_export(engine, tmp_path, ORDER, LATER, overwrite=True)
    assert await items_by_user(engine) == ({changed.email: [changed.lines]} if changed.bought else {})


@pytest.mark.parametrize("change", [{"lines": {"tea": 1, "soap": 2}}, {"status": "cancelled"}, {"email": BEN}], ids=str)
async def test_a_newer_export_mends_a_missed_change_for_good(engine, platform, tmp_path, change):
    changed = ORDER.later(**change)
    await deliver(engine, platform.order(ORDER))
    await platform.import_export(engine, tmp_path, changed, LATER)
    await deliver(engine, platform.order(ORDER), platform.order(ORDER.later(5)))
    assert await items_by_user(engine) == ({changed.email: [changed.lines]} if changed.bought else {})


@pytest.mark.parametrize("change", [{"lines": {"tea": 1, "soap": 2}}, {"status": "cancelled"}, {"email": BEN}], ids=str)
async def test_a_late_first_delivery_undoes_no_export(engine, platform, tmp_path, change):
    changed = ORDER.later(**change)
    await platform.import_export(engine, tmp_path, changed, LATER)
    await deliver(engine, platform.order(ORDER))
    assert await items_by_user(engine) == ({changed.email: [changed.lines]} if changed.bought else {})


@pytest.mark.parametrize("imported_first", [False, True])
async def test_a_deletion_by_id_reaches_an_order_that_only_an_export_has_shown(
    engine, platform, tmp_path, imported_first
):
    if imported_first:
        await platform.import_export(engine, tmp_path, ORDER, LATER)
    await deliver(engine, platform.deletion(ORDER))
    assert await items_by_user(engine) == {}
    await platform.import_export(engine, tmp_path, ORDER, LATER, overwrite=True)
    assert await items_by_user(engine) == {}


async def test_an_id_is_not_taken_for_a_number_where_the_two_differ(engine, tmp_path):
    shop = WooCommerce(renumbered=True)
    await shop.import_export(engine, tmp_path, ORDER)
    await deliver(engine, shop.order(LATER), shop.deliver("order.deleted", {"id": ORDER.number}))
    assert await items_by_user(engine) == {ANNA: [ORDER.lines]}


@pytest.mark.parametrize("imported_first", [False, True])
@pytest.mark.parametrize("sent", [SHOPIFY.refund, SHOPIFY.order], ids=["refund", "order"])
async def test_shopifys_export_puts_no_refunded_line_back(engine, tmp_path, imported_first, sent):
    refunded = ORDER.refunded({"jam": 1, "tea": 1})
    if imported_first:
        await SHOPIFY.import_export(engine, tmp_path, ORDER)
    await deliver(engine, sent(refunded))
    await SHOPIFY.import_export(engine, tmp_path, refunded, LATER, overwrite=True)
    assert await items_by_user(engine) == {ANNA: [{"tea": 2}]}


@pytest.mark.parametrize("imported_first", [False, True])
async def test_woocommerces_deliveries_put_no_refunded_line_back(engine, tmp_path, imported_first):
    refunded = ORDER.refunded({"jam": 1, "tea": 1})
    await deliver(engine, *[WOOCOMMERCE.order(refunded)] * (not imported_first))
    await WOOCOMMERCE.import_export(engine, tmp_path, refunded)
    await deliver(engine, WOOCOMMERCE.order(refunded.later(9 * DAY)))
    assert await items_by_user(engine) == {ANNA: [{"tea": 2}]}


async def test_an_old_export_does_not_cancel_a_reopened_order_again(engine, tmp_path):
    cancelled = ORDER.later(status="cancelled")
    await deliver(engine, WOOCOMMERCE.order(cancelled), WOOCOMMERCE.order(cancelled.later(6 * DAY, status="paid")))
    await WOOCOMMERCE.import_export(engine, tmp_path, cancelled, LATER)
    assert await items_by_user(engine) == {ANNA: [ORDER.lines]}


async def test_an_export_under_an_old_email_goes_to_the_new_one(engine, platform, tmp_path):
    order = Order(1001, ANNA, {"tea": 1}, customer=7)
    await deliver(engine, platform.order(order), platform.customer(7, BEN, DAY))
    await platform.import_export(engine, tmp_path, order, Order(1000, ANNA, {"jam": 1}, 60), LATER, overwrite=True)
    assert await items_by_user(engine) == {BEN: [{"tea": 1}, {"jam": 1}]}


@pytest.mark.parametrize("newer_first", [False, True])
async def test_an_order_that_two_exports_give_two_emails_is_the_newer_ones(engine, platform, tmp_path, newer_first):
    exports = [[ORDER], [ORDER.later(email=BEN), LATER]]
    for orders in (exports[::-1] if newer_first else exports) * 2:
        await platform.import_export(engine, tmp_path, *orders)
    assert await items_by_user(engine) == {BEN: [ORDER.lines]}


async def test_another_files_order_of_the_same_number_is_another_order(engine):
    await deliver(engine, WOOCOMMERCE.order(ORDER))
    await import_orders(engine, orders_of([(BEN, [basket("1001", 9, "soap")])]))
    assert await items_by_user(engine) == {ANNA: [ORDER.lines], BEN: [{"soap": 1}]}


async def test_a_catalogue_changes_delivered_stock_only_if_it_is_surely_newer(engine, tmp_path):
    async def available_after(facts, *orders):
        await import_catalogue(
            engine, [facts], read_orders([SHOPIFY.export(tmp_path / "orders.csv", orders)]) if orders else None
        )
        await engine.live_shop.see_items()
        return engine.items(["tea"])[0].available

    old, fresh = ItemFacts("tea", available=True), ItemFacts("tea", available=True, price=5)
    assert await available_after(old, ORDER)
    await deliver(engine, SHOPIFY.product("tea", {"tea": 0}, DAY))
    assert not await available_after(fresh)
    assert not await available_after(old, LATER)
    assert await available_after(fresh, LATER)
