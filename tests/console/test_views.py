import shutil

import pytest
from playwright.async_api import expect

from nextbasket.model.registry import Registry
from tests.console.shop import MARKUP
from tests.servers import FULL_KEY, READ_KEY

pytestmark = pytest.mark.asyncio(loop_scope="module")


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


async def test_versions_show_only_what_was_measured_on_the_same_baskets_and_dates_in_utc(page, enter, alter):
    def versions(answer):
        active = answer["active"] | {"data": answer["active"]["data"] | {"last": "2024-03-08T00:00:00Z"}}
        compared = {"other_version": "a", "baskets": 900, "other_ndcg": 0.2}
        later = {
            "b": compared | {"ndcg": 0.201, "low": -0.004, "high": 0.006},
            "c": compared | {"ndcg": 0.18, "low": -0.03, "high": -0.01},
        }
        manifests = [active | {"version": name, "comparison": later.get(name)} for name in "abc"]
        return {"active": active, "versions": manifests, "damaged": {"d": "Its manifest is damaged."}}

    await alter("model", versions)
    await page.route("**/v1/model", lambda route: route.abort(), times=1)  # the view tries again
    await enter("#model")
    await expect(page.locator("#versions td:last-child")).to_contain_text(
        ["manifest is damaged", "Worse -10% (-15% to -5%)", "No clear difference +0.5% (-2% to +3%)", "Not compared"]
    )
    await expect(page.locator("#model-facts")).to_contain_text("to Mar 8, 2024")


async def test_an_experiment_shows_its_sentence_and_draws_each_lift_about_zero(page, shop, enter, alter):
    def lifts(answer):
        control, shown = answer["arms"]
        revenue, orders = {"estimate": 0.1, "low": 0.05, "high": 0.2}, {"estimate": None, "low": -0.5, "high": None}
        lifted = {"name": MARKUP, "revenue_lift": revenue, "orders_lift": orders, "verdict": "better"}
        return {"metric": "revenue", "arms": [control, shown | lifted]}

    await enter("#experiments")
    await expect(page.locator("#experiment")).to_contain_text("No experiment yet")
    arms = [{"name": "none", "share": 0.5, "hold_out": True}, {"name": "shown", "share": 0.5}]
    shop.http.put("/v1/experiments/home", json={"arms": arms}).raise_for_status()
    await page.get_by_role("button", name="Refresh").click()
    await expect(page.locator(".verdict p")).to_have_text(shop.http.get("/v1/experiments/home").json()["summary"])

    await alter("experiments/home", lifts)
    await page.get_by_role("button", name="Refresh").click()
    await expect(page.locator(".lifts li")).to_contain_text(["+10%+5% to +20%", "-50% or more"])
    await expect(page.locator(".lifts li").first).to_contain_text(f"{MARKUP} Better")
    ends = await page.locator(".lifts .range").evaluate_all(
        "lines => lines.flatMap((line) => ['x1', 'x2'].map((end) => parseFloat(line.getAttribute(end))))"
    )
    assert ends == pytest.approx([52.5, 60, 25, 100])


async def test_a_wrong_key_is_told_and_a_read_key_shows_no_history(page, enter):
    await enter("#customer?id=anna", key="wrong")
    await expect(page.get_by_text("does not know that key")).to_be_visible()
    await page.get_by_label("API key").fill(READ_KEY)
    await page.keyboard.press("Enter")
    await expect(page.locator("#basket li")).to_have_count(10)
    await expect(page.locator("#timeline")).to_contain_text("This key is read-only")

    await page.get_by_role("link", name="Experiments").click()
    await expect(page.locator("#experiment")).to_contain_text("This key is read-only")
    await page.go_back()
    await page.get_by_role("button", name="Forget key").click()
    await expect(page.get_by_text("This service needs a key")).to_be_visible()
    assert "anna" not in page.url
    await page.get_by_label("API key").fill(FULL_KEY)
    await page.keyboard.press("Enter")
    await expect(page.locator("#timeline li")).to_have_count(7)
    assert FULL_KEY not in page.url and await page.evaluate("localStorage.length + document.cookie.length") == 0


async def test_a_key_that_stops_working_clears_the_page_and_the_address(page, shop, enter):
    await enter("#customer?id=anna")
    await expect(page.locator("#strategies li").first).to_be_visible()
    async with page.expect_event("load"):  # the page clears itself by loading again
        await page.evaluate("sessionStorage.setItem('nextbasket-key', 'withdrawn')")
    await expect(page.get_by_text("This service needs a key")).to_be_visible()
    assert page.url == f"{shop.url}/"
    assert "anna" not in await page.content() and await page.get_by_label("Customer id").input_value() == ""


async def test_each_thing_that_is_missing_is_told_until_it_is_mended(
    page, start_service, start_redis, tmp_path, models_dir, second_bundle
):
    redis, notices = start_redis(), page.locator("#notices")
    service = start_service("--redis-url", redis.url, "--path-prefix", "/shop", models=tmp_path, keys=False)
    await page.goto(f"{service.url.removesuffix('/shop')}/shop/")
    await expect(notices).to_contain_text("nextbasket train")
    await expect(notices).to_contain_text(f"nextbasket import orders.csv --redis-url {redis.url}")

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
    await expect(page.locator("#versions tr", has_text="Serving")).to_contain_text(second_bundle.name)

    damaged = shutil.copytree(second_bundle, tmp_path / "newest")
    (damaged / "blend.onnx").write_bytes(b"cut short")
    with (tmp_path / "ACTIVE").open("a") as activations:
        activations.write("newest\n")
    await expect(page.locator("#versions tr", has_text="Damaged")).to_contain_text("blend.onnx does not match")
    await expect(notices).to_contain_text("The active model is damaged")
    await expect(page.locator("#readiness")).to_have_text("Model damaged")
    service.stop()
    await expect(notices).to_contain_text("nextbasket serve")
