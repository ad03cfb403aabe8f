import os
import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.console.shop import NOW, ZONE, stock
from tests.deliveries import SECRET
from tests.servers import FULL_KEY, running_service

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `chromium` on PATH, or its path in CHROMIUM")
    return path


@pytest.fixture(scope="session")
def shop(chromium, tmp_path_factory, models_dir):
    with running_service(tmp_path_factory.mktemp("console"), models_dir, "--woocommerce-secret", SECRET) as service:
        stock(service.http)
        yield service


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser(chromium):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        yield browser
        await browser.close()


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """Fails its test on an uncaught error, a breach of the content policy or a request to another host."""
    faults = []
    page = await browser.new_page(timezone_id=ZONE.key, viewport={"width": 1280, "height": 900})
    await page.clock.set_fixed_time(NOW)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
    yield page
    await page.unroute_all(behavior="ignoreErrors")
    await page.close()
    assert not faults


@pytest.fixture
def enter(page, shop):
    """`await enter("#model")` opens the shop's console there, and gives the key."""

    async def enter(address="", key=FULL_KEY):
        await page.goto(f"{shop.url}/{address}")
        await page.get_by_label("API key").fill(key)
        await page.keyboard.press("Enter")

    return enter


@pytest.fixture
def alter(page):
    """`await alter("status", lambda answer: {...})` lays those fields over each real answer of GET /v1/status."""

    async def alter(path, changes):
        async def answer(route):
            response = await route.fetch()
            real = await response.json()
            await route.fulfill(response=response, json=real | changes(real) if response.ok else real)

        await page.route(f"**/v1/{path}", answer)

    return alter
