import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_service_view_follows_the_traffic(page, shop, enter):
    await enter("#service")
    await expect(page.locator("#readiness")).to_have_text("Ready")
    for _ in range(7):
        shop.http.get("/v1/items/soup")
    shop.http.get("/v1/recomendations")
    await page.get_by_label("Since the start").check()
    await expect(page.locator("#routes")).to_contain_text("Paths that do not exist")
    row = page.locator("#routes tr", has_text="GET /v1/items/{item_id}")
    await expect(row.locator("td").first).to_have_text("7")
    await expect(page.locator("#rate-chart rect:not([height='0%'])").first).to_be_visible()
    await expect(page.locator("#routes")).not_to_contain_text("/v1/status")

    latencies = await page.evaluate(
        """async () => {
            const { latency } = await import("./traffic.js");
            const routes = [
                { success_latency_counts: [50, 10, 0] },
                { success_latency_counts: [0, 39, 1] },
            ];
            return [0.5, 0.51, 0.99, 1].map((share) => latency(routes, [0.001, 2], share));
        }"""
    )
    assert latencies == ["≤ 1 ms", "≤ 2 s", "≤ 2 s", "> 2 s"]


async def test_latency_is_of_the_last_minutes_successes(page, enter, alter):
    def slow_of_late(status):
        bounds = status["latency_bounds"]
        slow, quick = [0] * len(bounds) + [10], [5_000] + [0] * len(bounds)
        route = {"method": "GET", "route": "/v1/recommendations", "refused": 0, "seconds": 1, "success_seconds": 900}
        recent = route | {"requests": 5_010, "failed": 5_000, "latency_counts": quick, "success_latency_counts": slow}
        ever = recent | {"success_latency_counts": quick}
        return {"routes": [ever], "recent": {"seconds": 60, "routes": [recent]}}

    await alter("status", slow_of_late)
    await enter("#service")
    await expect(page.locator("#service-figures dd")).to_contain_text(["5,000 failed", "> "])


async def test_a_rate_comes_only_from_two_answers_of_one_replica(page, shop):
    await page.goto(shop.url)
    seen = await page.evaluate(
        """async () => {
            const { Traffic } = await import("./traffic.js");
            const at = (second) => new Date(1000 * second).toISOString();
            const traffic = new Traffic();
            const answers = [["a", 0, 100, 10], ["b", 0, 102, 900], ["a", 0, 104, 18], ["restarted", 105, 106, 3]];
            return answers.map(([id, started, second, requests]) => {
                const routes = [{ route: "/v1/items", requests }];
                traffic.record({ instance: { id, started: at(started) }, time: at(second), routes });
                return [traffic.status.instance.id, traffic.rates.map(({ rate }) => rate)];
            });
        }"""
    )
    assert seen == [["a", []], ["a", []], ["a", [2]], ["restarted", []]]


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        (
            {"store_problem": "Out of memory.", "store_problem_kind": "full"},
            "New baskets are refused until it has room",
        ),
        ({"store_problem": "No answer.", "store_problem_kind": "unreachable"}, "restart nextbasket serve"),
        ({"users": 0, "store": {"kind": "embedded", "location": "/my shop"}}, "orders.csv --data-dir '/my shop'"),
    ],
)
async def test_advice_fits_the_case(page, enter, alter, changes, advice):
    await alter("status", lambda _: changes)
    await enter("#service")
    await expect(page.locator("#notices")).to_contain_text(advice)


async def test_deliveries_and_a_failed_upkeep_are_shown(page, shop, enter, alter):
    shop.http.post("/v1/webhooks/woocommerce", data={"webhook_id": 3})
    shop.http.post("/v1/webhooks/woocommerce", json={"signed": False})
    upkeep = {"state": "failed", "started_at": "2025-03-02T09:00:00Z", "failures": {"backup": "The disk is full."}}
    await alter("status", lambda _: {"maintenance": upkeep | {"last_success_at": None}})
    await enter("#service")
    await expect(page.locator("#deliveries td")).to_contain_text(["M", "0", "ping: 1", "1last", "0"])
    await expect(page.locator("#upkeep dd")).to_contain_text(["Failed", "Mar 2, 2025, 3:00", "Never", "disk is full"])
    await expect(page.locator("#readiness")).to_have_text("Upkeep failed")
