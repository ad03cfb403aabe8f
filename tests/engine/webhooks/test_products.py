from itertools import permutations

import pytest

from nextbasket.shop.item import ItemFacts
from tests.deliveries import DAY, HOUR, PRICE, SHOPIFY, WOOCOMMERCE, Order, deliver, number_of


def on_sale(engine, *skus):
    return [facts.available is not False for facts in engine.items(skus)]


async def test_a_shopify_product_gives_each_variant_its_card(engine):
    await deliver(engine, SHOPIFY.product("tea", {"tea-green": 4, "tea-black": 0}, 0))
    card = {"url": "/products/tea", "image": "https://shop.example/tea.jpg", "brand": "Acme"}
    green = ItemFacts("tea-green", "Tea - Green", "Pantry", True, price=PRICE, attributes=card, group="tea")
    assert engine.items(["tea-green"]) == [green]
    assert on_sale(engine, "tea-black") == [False]


@pytest.mark.parametrize("places", list(permutations(range(3))))
async def test_the_newest_product_wins_and_withdraws_the_variants_that_it_lacks(engine, places):
    stocks = [{"tea-green": 0, "tea-black": 1}, {"tea-green": 0, "tea-black": 2}, {"tea-green": 5}]
    await deliver(engine, *(SHOPIFY.product("tea", stocks[place], place * HOUR) for place in places * 2))
    assert on_sale(engine, "tea-green", "tea-black") == [True, False]


@pytest.mark.parametrize("fields", [{"status": "draft"}, {"status": "archived"}, {"published_at": None}])
async def test_a_product_that_is_not_published_is_not_on_sale(engine, fields):
    await deliver(engine, SHOPIFY.product("tea", {"tea": 5}, 0, **fields))
    assert on_sale(engine, "tea") == [False]


async def test_variants_past_the_first_hundred_stay_on_sale(engine):
    listed = [{"admin_graphql_api_id": f"gid://shopify/ProductVariant/{number_of('tea-black')}"}]
    await deliver(engine, SHOPIFY.product("tea", {"tea-black": 1}, 0))
    await deliver(engine, SHOPIFY.product("tea", {"tea-green": 1}, HOUR, variant_gids=listed))
    assert on_sale(engine, "tea-green", "tea-black") == [True, True]


async def test_a_copy_with_the_same_sku_does_not_take_the_original_off_sale(engine):
    draft, renamed = (SHOPIFY.product("copy", {"copy": 0}, hours * HOUR, status="draft") for hours in (1, 2))
    draft.content["variants"][0]["sku"] = "tea"
    await deliver(engine, SHOPIFY.product("tea", {"tea": 5}, 0))
    original = engine.items(["tea"])
    for delivery in (draft, renamed, SHOPIFY.product_deletion("copy")):
        await deliver(engine, delivery)
        assert engine.items(["tea"]) == original
    await deliver(engine, SHOPIFY.product("tea", {"tea": 0}, 3 * HOUR))
    assert on_sale(engine, "tea") == [False]


async def test_a_new_sku_withdraws_the_old_one_and_takes_the_alias(engine):
    renamed = SHOPIFY.product("tea", {"tea": 5}, HOUR)
    renamed.content["variants"][0]["sku"] = "TEA2"
    await deliver(
        engine, SHOPIFY.product("tea", {"tea": 5}, 0), renamed, SHOPIFY.order(Order(1, "a@b.example", {"tea": 1}))
    )
    assert on_sale(engine, "tea", "TEA2") == [False, True]
    alias = f"gid://shopify/ProductVariant/{number_of('tea')}"
    assert await engine.webhooks.aliases.resolve([alias]) == {alias: "TEA2"}


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("shown_by", ["product", "order"])
async def test_a_deleted_product_stays_off_sale_in_any_order(engine, first, shown_by):
    order = SHOPIFY.order(Order(1, "a@b.example", {"tea-green": 1}))
    story = [
        SHOPIFY.product("tea", {"tea-green": 1}, 0) if shown_by == "product" else order,
        SHOPIFY.product_deletion("tea"),
    ]
    await deliver(engine, story[first], story[1 - first])
    assert on_sale(engine, "tea-green") == [False]


async def test_stock_is_kept_by_location(engine):
    await deliver(
        engine, SHOPIFY.product("tea", {"tea": 5}, 0), SHOPIFY.level("tea", 1, 3, 1), SHOPIFY.level("tea", 2, 0, 2)
    )
    assert [(facts.available, facts.unavailable_at) for facts in engine.items(["tea"])] == [(True, ("2",))]
    await deliver(
        engine, SHOPIFY.level("tea", 1, 0, 4), SHOPIFY.level("tea", 1, 1, 3), SHOPIFY.product("tea", {"tea": 5}, 0)
    )
    assert [(facts.available, facts.unavailable_at) for facts in engine.items(["tea"])] == [(False, ("1", "2"))]


async def test_stock_that_is_not_tracked_sets_no_limit(engine):
    untracked = {"id": number_of("tea") + 2, "tracked": False, "updated_at": SHOPIFY.time(1)}
    await deliver(engine, SHOPIFY.product("tea", {"tea": 0}, 0), SHOPIFY.deliver("inventory_items/update", untracked))
    await deliver(engine, SHOPIFY.product("tea", {"tea": 0}, HOUR))
    assert on_sale(engine, "tea") == [True]


@pytest.mark.parametrize("first", [0, 1])
async def test_an_order_shows_that_stock_is_not_tracked(engine, first):
    story = [SHOPIFY.order(Order(1, "a@b.example", {"tea": 1})), SHOPIFY.product("tea", {"tea": 0}, 0)]
    story[0].content["line_items"][0]["variant_inventory_management"] = None
    await deliver(engine, story[first], story[1 - first])
    assert on_sale(engine, "tea") == [True]


async def test_variations_that_share_a_sku_are_on_sale_while_one_of_them_is(engine):
    for seconds, (variation, stock, expected) in enumerate(
        [("tea-green", "instock", True), ("tea-black", "outofstock", True), ("tea-green", "outofstock", False)]
    ):
        await deliver(engine, WOOCOMMERCE.product(variation, seconds, stock_status=stock).having(sku="tea"))
        assert on_sale(engine, "tea") == [expected]


async def test_a_variant_can_sell_out_before_its_product_is_known(engine):
    variant = {
        "id": 5,
        "sku": "tea",
        "inventory_policy": "deny",
        "inventory_quantity": 0,
        "updated_at": SHOPIFY.time(0),
    }
    await deliver(engine, SHOPIFY.deliver("variants/out_of_stock", variant))
    assert on_sale(engine, "tea") == [False]


@pytest.mark.parametrize("first", [0, 1])
async def test_a_variation_takes_its_parents_categories_and_goes_off_sale_with_it(engine, first):
    def parent(seconds, **fields):
        return WOOCOMMERCE.product("tea", seconds, type="variable", variations=[number_of("tea-green")], **fields)

    story = [parent(0), WOOCOMMERCE.product("tea-green", 0)]
    await deliver(engine, story[first], story[1 - first])
    (green,) = engine.items(["tea-green"])
    assert (green.available, green.categories, green.group) == (
        True,
        ("Tea & Coffee", "Sale"),
        f"id:{number_of('tea')}",
    )
    await deliver(engine, parent(HOUR, status="draft"))
    assert on_sale(engine, "tea-green") == [False]
    await deliver(engine, parent(DAY))
    assert on_sale(engine, "tea-green") == [True]


@pytest.mark.parametrize("sku", ["tea", "tea-green"])
async def test_a_product_comes_back_from_the_trash(engine, sku):
    await deliver(engine, WOOCOMMERCE.product(sku, 0), WOOCOMMERCE.product_deletion(sku), WOOCOMMERCE.product(sku, 1))
    assert on_sale(engine, sku) == [False]
    await deliver(engine, WOOCOMMERCE.product(sku, HOUR, "product.restored"))
    assert on_sale(engine, sku) == [True]
