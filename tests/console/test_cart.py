import pytest
from playwright.async_api import expect

from tests.console.shop import evening, names, post, predicted, stored

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def add_first(page):
    """Returns once the list has followed the cart."""
    button = page.locator("#basket li > button").first
    label = await button.get_attribute("aria-label")
    await button.click()
    await expect(button).not_to_have_attribute("aria-label", label)


async def test_a_cart_is_filled_posted_and_undone_by_keyboard_alone(page, shop, enter):
    async def tab_to(selector, key="Tab"):
        for _ in range(30):
            await page.keyboard.press(key)
            if await page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    await enter()
    await expect(page.locator("#basket summary b")).to_have_count(10)
    await tab_to("#user-id")
    await page.keyboard.type("cleo\n")
    await expect(page.locator("#customer-title")).to_have_text("Customer cleo")
    await tab_to("#search-text")
    await page.keyboard.type("sals")
    await expect(page.locator("#search-results button")).to_have_count(1)
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")
    with_salsa = predicted(shop, "cleo", cart=["salsa"])
    await expect(page.locator("#basket summary b")).to_have_text(names(with_salsa))

    await tab_to("#basket li > button")
    await page.keyboard.press("Enter")
    cart = ["salsa", with_salsa[0]["item_id"]]
    await expect(page.locator("#basket summary b")).to_have_text(names(predicted(shop, "cleo", cart=cart)))
    await page.keyboard.press("Enter")  # a second one adds nothing
    await expect(page.locator("#cart-items li")).to_have_count(2)

    await tab_to("#post-cart", "Shift+Tab")
    await page.keyboard.press("Enter")
    await expect(page.locator("#customer-facts")).to_contain_text("3 baskets")
    await page.keyboard.press("Enter")  # nor does a second one cancel
    await tab_to("#cart-message button")
    assert stored(shop, "cleo")[2] == sorted(cart)
    await page.keyboard.press("Enter")
    await expect(page.locator("#customer-facts")).to_contain_text("2 baskets")


async def test_the_second_click_of_a_double_click_presses_nothing_else(page, enter):
    async def second_click():
        await page.mouse.down(click_count=2)
        await page.mouse.up(click_count=2)

    chips = page.locator("#cart-items button")
    await enter("#customer?id=anna")
    await add_first(page)
    await second_click()
    await expect(chips).to_have_count(1)
    await add_first(page)
    await add_first(page)
    await chips.first.click()
    await second_click()
    await page.keyboard.press("Enter")
    await expect(chips).to_have_count(2)


@pytest.mark.parametrize("edits", [0, 1])
async def test_a_post_whose_answer_was_lost_is_stored_once(page, shop, enter, edits):
    async def lose_answer(route):
        await route.fetch()
        await route.abort()

    await enter(f"#customer?id=dora-{edits}")
    await expect(page.locator("#customer-facts")).to_have_text("No baskets under this id")
    await add_first(page)
    await page.route("**/baskets", lose_answer, times=1)
    await page.get_by_role("button", name="Post as a basket of a new customer").click()
    await expect(page.locator("#cart-message")).to_contain_text("may have been stored")
    await expect(page.locator("#recent ol > li")).to_have_count(1)
    for _ in range(edits):
        await add_first(page)
    await page.get_by_role("button", name="Post as a basket").click()
    await expect(page.locator("#cart-message")).to_contain_text("Stored a basket")
    assert [len(items) for items in stored(shop, f"dora-{edits}")] == [1 + edits]


async def test_a_trial_basket_can_be_cancelled_after_a_reload_and_later_orders(page, shop, enter):
    await enter("#customer?id=hal")
    await add_first(page)
    await page.get_by_role("button", name="Post as a basket").click()
    await expect(page.locator("#recent ol > li")).to_have_count(1)
    shop.http.put(
        f"/v1/users/hal/baskets/{shop.http.get('/v1/users/hal').json()['baskets'][0]['basket_id']}",
        json={"timestamp": evening(30).isoformat(), "items": ["trial"]},
    )
    for days in range(2, 7):
        line = {"item_id": f"{days} days ago", "quantity": 2, "price": 1.25}
        post(shop, "hal", evening(days), line, basket_id=f"console-{days}")  # a shop's own ids
    await page.reload()
    newest = [f"2 × {days} days ago" for days in range(2, 7)]
    await expect(page.locator("#recent .chips")).to_have_text([*newest[:3], "trial"])
    await expect(page.locator("#recent ol > li").first).to_contain_text("total 2.50")
    await page.get_by_role("button", name="Cancel").click()
    await expect(page.locator("#recent .chips")).to_have_text(newest[:3])
    await page.get_by_role("button", name="Show earlier baskets").click()
    await expect(page.locator("#recent .chips")).to_have_text(newest)


async def test_while_a_customer_loads_nothing_of_the_last_one_shows_and_nothing_can_be_posted(page, enter):
    await enter("#customer?id=anna")
    await add_first(page)
    held = []
    await page.route("**/users/ben", lambda route: held.append(route))
    async with page.expect_request("**/users/ben"):
        await page.get_by_label("Samples").select_option("ben")
    await expect(page.locator("#customer-title")).to_have_text("Customer ben")
    await expect(page.locator("#customer-view li")).to_have_count(0)
    await page.get_by_label("Search products").fill("soup")
    await page.keyboard.press("Enter")
    await expect(page.locator("#cart-items li")).to_have_count(1)
    await expect(page.locator("#post-cart")).to_be_disabled()
    await held[0].continue_()
    await expect(page.locator("#post-cart")).to_be_enabled()
