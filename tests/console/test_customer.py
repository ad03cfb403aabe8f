from datetime import date, datetime
from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from tests.console.shop import MARKUP, NOW, ODD_USER, ZONE, evening, names, post, predicted

pytestmark = pytest.mark.asyncio(loop_scope="module")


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
        await expect(timeline_row(page, name)).to_contain_text("due in 4 days")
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
    await expect(page.locator("#customer-facts")).to_contain_text("10 baskets")
    await page.get_by_label("Day of the visit").fill(str(evening(9).date()))
    await expect(page.locator("#customer-facts")).to_have_text("9 baskets · 6 products · last visit yesterday")
    await expect(listed(page)).to_have_text(names(predicted(shop, "anna", at=evening(9).replace(hour=12).isoformat())))
    await expect(page.locator("#basket li").filter(has=page.get_by_text("Staple 1", exact=True))).to_contain_text("✓")
    await expect(timeline_row(page, "Staple 1").locator("circle.later")).to_have_count(1)
    await page.get_by_role("button", name="Now").click()
    await expect(page.locator("#customer-facts")).to_contain_text("10 baskets")


async def test_a_past_day_is_compared_with_all_of_its_baskets_and_is_in_the_address(page, shop, enter):
    post(shop, "emil", evening(20), "soup", "chips")
    post(shop, "emil", evening(6).replace(hour=8), "never sold before")
    post(shop, "emil", evening(6), "soup", "chips")
    await enter("#customer?id=emil")
    await expect(page.locator("#customer-facts")).to_contain_text("3 baskets")
    await page.get_by_label("Again").check()
    await page.get_by_label("Day of the visit").fill(str(evening(6).date()))
    await expect(page.locator("#basket")).to_contain_text("That day they bought 3 products in 2 baskets: 2 from this")
    await expect(page.locator("#outcome li")).to_have_text(["✓ Soup", "✓ Chips", "never sold before"])
    assert page.url.endswith(f"#customer?id=emil&day={evening(6).date()}")
    await page.reload()
    await expect(page.locator("#outcome li")).to_have_count(3)


async def test_an_order_with_a_date_alone_keeps_its_day_and_does_not_inform_its_own_prediction(page, shop, enter):
    post(shop, "fay", date(2024, 3, 1), "soup")
    post(shop, "fay", date(2024, 3, 8), "chips")
    await enter("#customer?id=fay&day=2024-03-08")
    await expect(page.locator("#recent b")).to_have_text(["Mar 8, 2024", "Mar 1, 2024"])
    await expect(page.locator("#outcome h2")).to_have_text("Bought on Mar 8, 2024")
    await page.get_by_label("Again").check()
    await expect(listed(page)).to_have_text(["Soup"])


async def test_the_forecast_and_the_state_are_the_apis(page, shop, enter):
    await enter(f"#customer?id=anna&day={NOW.date()}")
    await page.get_by_label("Days ahead").select_option("30")
    query = {"within_days": 30, "at": evening(0).replace(hour=12).isoformat()}
    forecast = shop.http.get("/v1/users/anna/forecast", params=query).json()
    chance, expected = forecast["order_probability"], datetime.fromisoformat(forecast["expected_order_at"])
    await expect(page.locator("#customer-state")).to_have_text("Active")
    await expect(page.locator("#order-chance")).to_have_text("Over 99%" if chance > 0.99 else f"{chance:.0%}")
    await expect(page.locator("#order-date b")).to_have_text(f"{expected.astimezone(ZONE):%b %-d}")


async def test_a_model_without_forecasts_says_to_retrain_and_shows_the_rest(page, enter):
    await page.route("**/forecast?*", lambda route: route.fulfill(status=409, json={"detail": "Train it again."}))
    await enter("#customer?id=anna")
    await expect(page.locator("#forecast-problem")).to_have_text("Train it again.")
    await expect(listed(page)).to_have_count(10)


async def test_a_price_and_the_rule_that_moved_an_item_are_shown(page, shop, enter):
    shop.http.put("/v1/items", json={"items": [{"item_id": "promoted", "price": 1234.5, "boost": 1e6}]})
    try:
        await enter("#customer?id=anna")
        first = page.locator("#basket summary").first
        await expect(first).to_contain_text("promoted 1,234.50")
        await expect(first).to_contain_text("moved by a boost")
    finally:
        shop.http.delete("/v1/items/promoted")


async def test_spaces_around_an_id_are_dropped_unless_a_customer_has_them(page, shop, enter):
    post(shop, " gus", evening(4), "soup")
    await enter("#customer?id=+gus")
    await expect(page.locator("#customer-title")).to_have_text("Customer “ gus”")
    await expect(page.locator("#customer-facts")).to_contain_text("1 basket")
    await page.get_by_label("Customer id").fill(" anna\u00a0\u200b")
    await page.keyboard.press("Enter")
    await expect(page.locator("#customer-facts")).to_contain_text("10 baskets")
    assert page.url.endswith("#customer?id=anna")


async def test_a_slow_answer_about_the_previous_customer_is_dropped(page, enter):
    held = []
    await page.route("**/users/anna", lambda route: held.append(route))
    async with page.expect_request("**/users/anna"):
        await enter("#customer?id=anna")
    await page.get_by_label("Samples").select_option("ben")
    await expect(page.locator("#strategies li").first).to_be_visible()
    async with page.expect_request_finished(lambda sent: sent.url.endswith("/users/anna")):
        await held[0].continue_()
    await page.wait_for_timeout(200)
    await expect(page.locator("#customer-facts")).to_contain_text("2 baskets")


async def test_markup_in_ids_and_names_stays_text_and_fits_a_phone(page, enter):
    await page.set_viewport_size({"width": 340, "height": 700})
    await enter(f"#customer?{urlencode({'id': ODD_USER})}")
    await expect(page.locator("#customer-title")).to_have_text(f"Customer {ODD_USER}")
    await page.get_by_label("Again").check()
    for part in ("#basket", "#timeline", "#recent", "#strategies"):
        await expect(page.locator(part)).to_contain_text(MARKUP)
    await page.get_by_label("Search products").fill("<script>")
    await page.locator("#search-results button", has_text=MARKUP).click()
    await expect(page.locator("#cart-items")).to_contain_text(MARKUP)
    await page.get_by_label("All", exact=True).check()
    await page.get_by_role("button", name="Remove <script>").click()
    await page.locator("#basket summary", has_text=MARKUP).click()
    await expect(page.locator("#basket details[open]")).to_contain_text("javascript:document.title")
    await expect(page.locator("#timeline li")).to_contain_text("due in")
    cut_off = "[...document.querySelectorAll('main .clipped')].filter((e) => e.scrollWidth > e.clientWidth).length"
    assert await page.evaluate(cut_off) == 0
    assert await page.locator("main :is(script, img, a)").count() == 0
    assert await page.title() == "nextbasket"
    for view, content in {"Customer": "#basket li", "Model": "#versions td", "Service": "#routes td"}.items():
        await page.get_by_role("link", name=view).click()
        await expect(page.locator(content).first).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") == 340
