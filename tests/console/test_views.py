import shutil

from playwright.async_api import expect

from nextbasket.model.registry import Registry
from tests.servers import FULL_KEY, READ_KEY


async def test_the_model_view_shows_the_validation_in_light_and_in_dark(page, enter, bundle):
    await enter("#model")
    await expect(page.locator("#model-title")).to_have_text(f"Model {bundle.version}")
    for strategy, scores in bundle.manifest.validation.scores.items():
        row = page.locator("#validation tr").filter(has=page.get_by_text(strategy, exact=True))
        assert abs(float(await row.locator(".scored").inner_text()) - scores.ndcg) < 0.001

    async def brightness(scheme):
        await page.emulate_media(color_scheme=scheme)
        return await page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")

    assert await brightness("dark") < 50 and await brightness("light") > 200


async def test_the_service_view_follows_the_traffic(page, shop, enter):
    await enter("#service")
    await expect(page.locator("#readiness")).to_have_text("Ready")
    for _ in range(7):
        shop.http.get("/v1/items/soup")
    row = page.locator("#routes tr", has_text="GET /v1/items/{item_id}")
    await expect(row.locator("td").first).to_have_text("7")
    await expect(page.locator("#rate-chart rect:not([height='0%'])").first).to_be_visible()
    await expect(page.locator("#routes")).not_to_contain_text("/v1/status")

    latencies = await page.evaluate(
        """async () => {
            const { latency } = await import("./traffic.js");
            const routes = [
                { requests: 60, latency_counts: [50, 10, 0] },
                { requests: 40, latency_counts: [0, 39, 1] },
            ];
            return [0.5, 0.51, 0.99, 1].map((share) => latency(routes, [0.001, 2], share));
        }"""
    )
    assert latencies == ["≤ 1 ms", "≤ 2 s", "≤ 2 s", "> 2 s"]


async def test_a_wrong_key_is_told_and_a_read_key_shows_no_history(page, enter):
    await enter("#customer?id=anna", key="wrong")
    await expect(page.get_by_text("does not know that key")).to_be_visible()
    await page.get_by_label("API key").fill(READ_KEY)
    await page.keyboard.press("Enter")
    await expect(page.locator("#basket li")).to_have_count(10)
    await expect(page.locator("#timeline")).to_contain_text("This key is read-only")

    await page.get_by_role("button", name="Forget key").click()
    await expect(page.get_by_text("This service needs a key")).to_be_visible()
    await page.get_by_label("API key").fill(FULL_KEY)
    await page.keyboard.press("Enter")
    await expect(page.locator("#timeline li")).to_have_count(7)
    assert FULL_KEY not in page.url and await page.evaluate("localStorage.length + document.cookie.length") == 0


async def test_each_thing_that_is_missing_is_told_until_it_is_mended(
    page, start_service, start_redis, tmp_path, models_dir, second_bundle
):
    redis, notices = start_redis(), page.locator("#notices")
    service = start_service("--redis-url", redis.url, models=tmp_path, keys=False)
    await page.goto(service.url)
    await expect(notices).to_contain_text("nextbasket train")
    await expect(notices).to_contain_text("nextbasket import")

    shutil.copytree(second_bundle, tmp_path / second_bundle.name)
    shutil.copytree(models_dir, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("ACTIVE"))
    Registry(tmp_path).activate(second_bundle.name)
    service.http.post("/v1/users/anna/baskets", json={"items": ["soup"]})
    await expect(notices).to_be_empty()
    await expect(page.locator("#customer-title")).to_have_text("Customer anna")

    redis.kill()
    await expect(notices).to_contain_text("Redis is not available")
    await expect(page.locator("#readiness")).to_have_text("Not ready")
    await expect(page.locator("#basket li")).to_have_count(0)
    redis.start()
    await expect(page.locator("#timeline li")).to_have_count(1)

    await page.get_by_role("link", name="Model").click()
    await expect(page.locator("#versions tbody tr")).to_have_count(2)
    await expect(page.locator("#versions tr", has_text="Active")).to_contain_text(second_bundle.name)
    service.stop()
    await expect(notices).to_contain_text("nextbasket serve")
