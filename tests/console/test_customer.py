from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from tests.console.shop import MARKUP, ODD_USER, evening, names, predicted


def listed(page):
    return page.locator("#basket summary b")


def timeline_row(page, name):
    return page.locator("#timeline li").filter(has=page.get_by_text(name, exact=True))


async def test_it_opens_on_a_sample_with_the_apis_own_answers(page, shop, enter):
    await enter()
    await expect(page.locator("#customer-title")).to_have_text("Customer anna")
    await expect(page.locator("#customer-facts")).to_have_text("10 baskets · 7 products · last visit 3 days ago")
    items = predicted(shop, "anna")
    await expect(listed(page)).to_have_text(names(items))
    shown = await page.locator("#basket .score").first.inner_text()
    assert float(shown.strip("%\n")) == pytest.approx(100 * items[0]["score"], abs=1)

    for name, purchases in {"Staple 1": 10, "Soup": 5}.items():
        await expect(timeline_row(page, name).locator("circle.bought")).to_have_count(purchases)
        await expect(timeline_row(page, name).locator("circle.due")).to_have_count(1)
        await expect(timeline_row(page, name)).to_contain_text("in 4 days")
    for strategy in ("hybrid", "frequency", "popular"):
        column = page.locator("#strategies section").filter(has=page.get_by_role("heading", name=strategy))
        await expect(column.locator("li").first).to_have_text(names(predicted(shop, "anna", strategy=strategy))[0])

    await page.get_by_label("Again").check()
    await expect(listed(page)).to_have_text(names(predicted(shop, "anna", mode="repeat")))
    await expect(page.locator("#basket li", has_text="Soup")).to_contain_text("Every 14 days · last 10 days ago")
    await page.get_by_label("Samples").select_option("ben")
    await expect(page.locator("#customer-title")).to_have_text("Customer ben")
    await page.go_back()
    await expect(page.locator("#customer-title")).to_have_text("Customer anna")


async def test_an_earlier_day_hides_the_later_baskets_and_shows_what_was_then_bought(page, shop, enter):
    await enter("#customer?id=anna")
    await page.get_by_label("Day of the visit").fill(str(evening(9).date()))
    await expect(page.locator("#customer-facts")).to_have_text("9 baskets · 6 products · last visit yesterday")
    await expect(listed(page)).to_have_text(names(predicted(shop, "anna", at=evening(9).replace(hour=0).isoformat())))
    await expect(page.locator("#basket li").filter(has=page.get_by_title("Staple 1", exact=True))).to_contain_text("✓")
    await expect(timeline_row(page, "Staple 1").locator("circle.later")).to_have_count(1)
    await page.get_by_role("button", name="Now").click()
    await expect(page.locator("#customer-facts")).to_contain_text("10 baskets")


async def test_a_cart_is_filled_posted_and_undone_by_keyboard_alone(page, shop, enter):
    async def tab_to(selector):
        for _ in range(30):
            await page.keyboard.press("Tab")
            if await page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    await enter()
    await expect(listed(page)).to_have_count(10)
    await tab_to("#user-id")
    await page.keyboard.type("cleo\n")
    await expect(page.locator("#customer-title")).to_have_text("Customer cleo")
    await tab_to("#search-text")
    await page.keyboard.type("sals")
    await expect(page.locator("#search-results button")).to_have_count(1)
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")
    with_salsa = predicted(shop, "cleo", cart=["salsa"])
    await expect(listed(page)).to_have_text(names(with_salsa))

    await tab_to("#basket li > button")
    await page.keyboard.press("Enter")
    cart = ["salsa", with_salsa[0]["item_id"]]
    await expect(listed(page)).to_have_text(names(predicted(shop, "cleo", cart=cart)))
    await expect(page.locator("#basket li > button").first).to_be_focused()

    for key in ("Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator("#customer-facts")).to_contain_text("3 baskets")
    stored = shop.http.get("/v1/users/cleo").json()["baskets"]
    assert sorted(item["item_id"] for item in stored[2]["items"]) == sorted(cart)
    await page.keyboard.press("Enter")  # on Undo
    await expect(page.locator("#customer-facts")).to_contain_text("2 baskets")


async def test_a_post_whose_answer_was_lost_is_stored_once(page, shop, enter):
    async def lose_answer(route):
        await route.fetch()
        await route.abort()

    await enter("#customer?id=dora")
    await expect(page.locator("#customer-facts")).to_have_text("No baskets under this id")
    await expect(page.locator("#basket")).to_contain_text("best sellers")
    await page.locator("#basket li > button").first.click()
    await page.route("**/baskets", lose_answer, times=1)
    await page.get_by_role("button", name="Post as a basket").click()
    await expect(page.locator("#cart-message")).to_have_text("The service does not answer.")
    await page.get_by_role("button", name="Post as a basket").click()
    await expect(page.locator("#customer-facts")).to_contain_text("1 basket ·")
    shop.http.delete("/v1/users/dora")


async def test_a_slow_answer_about_the_previous_customer_is_dropped(page, enter):
    held = []
    await page.route("**/users/anna", lambda route: held.append(route))
    async with page.expect_request("**/users/anna"):
        await enter("#customer?id=anna")
    await page.get_by_label("Samples").select_option("ben")
    await expect(page.locator("#strategies li").first).to_be_visible()
    async with page.expect_request_finished(lambda sent: "allow" in (sent.post_data or "")):
        await held[0].continue_()
    await page.wait_for_timeout(200)
    await expect(page.locator("#customer-title")).to_have_text("Customer ben")


async def test_markup_in_ids_and_names_stays_text_and_fits_a_phone(page, enter):
    await page.set_viewport_size({"width": 340, "height": 700})
    await enter(f"#customer?{urlencode({'id': ODD_USER})}")
    await expect(page.locator("#customer-title")).to_have_text(f"Customer {ODD_USER}")
    await page.get_by_label("Again").check()
    for part in ("#basket", "#timeline", "#strategies"):
        await expect(page.locator(part)).to_contain_text(MARKUP)
    await page.get_by_label("Search products").fill("<script>")
    await page.locator("#search-results button", has_text=MARKUP).click()
    await expect(page.locator("#cart-items")).to_contain_text(MARKUP)
    await page.get_by_label("All", exact=True).check()
    assert await page.locator("main script, main img").count() == 0
    assert await page.title() == "nextbasket"
    for view, content in {"Customer": "#basket li", "Model": "#versions td", "Service": "#routes td"}.items():
        await page.get_by_role("link", name=view).click()
        await expect(page.locator(content).first).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") == 340
