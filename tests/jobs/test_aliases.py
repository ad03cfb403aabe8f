from nextbasket.jobs.aliases import items_under_own_ids, orders_under_own_ids
from nextbasket.jobs.importing import import_orders
from nextbasket.shop.item import ItemFacts
from tests.deliveries import SHOPIFY, Order, bought, deliver, number_of
from tests.stores import basket, orders_of

PAT, CUSTOMER = "pat@example.com", "gid://shopify/Customer/7"
TEA, JAM, UNKNOWN = (f"gid://shopify/ProductVariant/{number_of(sku)}" for sku in ("tea", "jam", "unknown"))
ORDER = Order(1001, PAT, {"tea": 1, "jam": 1}, customer=7)


async def test_an_order_file_may_name_customers_and_items_by_their_aliases(engine):
    await deliver(engine, SHOPIFY.order(ORDER))
    orders = orders_of([(CUSTOMER, [basket("1", 3, TEA, "tea", UNKNOWN)]), (PAT, [basket("2", 2, JAM)])])
    await import_orders(engine, await orders_under_own_ids(engine, orders))
    assert await bought(engine) == {PAT: {"#1001": ORDER.lines, "1": {"tea": 2, UNKNOWN: 1}, "2": {"jam": 1}}}


async def test_a_catalogue_may_name_an_item_and_its_successor_by_their_aliases(engine):
    await deliver(engine, SHOPIFY.order(ORDER))
    items = await items_under_own_ids(engine, [ItemFacts(TEA, replaced_by=JAM), ItemFacts(UNKNOWN)])
    assert items == [ItemFacts("tea", replaced_by="jam"), ItemFacts(UNKNOWN)]
