import json
import shlex
import shutil
import socket
import subprocess
from datetime import UTC, date, datetime, timedelta
from functools import partial

import httpx
import polars as pl
import pytest

from nextbasket.cli import demo, demo_data
from nextbasket.cli.bulk import with_engine
from nextbasket.customers.baskets import to_datetime
from nextbasket.engine import NewBasket
from nextbasket.model.registry import Registry
from nextbasket.model.train_options import TrainOptions
from tests.servers import COMMAND, clean_environment

YESTERDAY = datetime.now(UTC).date() - timedelta(days=1)


def test_the_history_ends_on_the_day_asked_for_and_only_its_dates_move():
    spring, winter = (demo_data.order_lines(day).sort(pl.all()) for day in (date(2030, 3, 1), date(2031, 1, 9)))
    assert spring["timestamp"].max().date() == date(2030, 3, 1)
    assert spring["user_id"].n_unique() == demo_data.HOUSEHOLDS
    assert spring.with_columns(pl.col("timestamp") + timedelta(days=314)).equals(winter)


def test_products_have_names_of_their_own_and_fuel_and_coupons_are_hidden():
    lines = demo_data.order_lines(YESTERDAY)
    items = demo_data.catalogue(lines)
    assert sorted(items["item_id"]) == sorted(lines["item_id"].unique())
    assert items.drop("price").row(0) == ("1082185", "Bananas", "Tropical fruit", True, "2 bananas")
    assert 0.5 < items["price"][0] < 2 and items["price"].null_count() == 0
    offered = items.filter("recommendable")
    assert offered["name"].null_count() == 0 and offered["name"].is_unique().all()
    assert offered.height > 0.98 * items.height
    not_product = pl.col("name").str.contains("^Gasoline|^Coupon|^Bottle deposit")
    assert items.filter(not_product).height and offered.filter(not_product).is_empty()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A small demo that first ran three weeks ago, took a basket, and is prepared again for today."""
    folder = tmp_path_factory.mktemp("demo")

    async def post(engine):
        await engine.add("visitor", NewBasket({"1082185": 1}))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo_data, "order_lines", partial(demo_data.order_lines, households=6))
        patch.setattr(demo, "_TRAINING", TrainOptions(gamma=0.5, epochs=1, max_items=200, max_examples=50))
        demo.prepare(folder, YESTERDAY - timedelta(weeks=3))
        with_engine(post, None, folder / "store", False, folder / "models")
        demo.prepare(folder, YESTERDAY)
    return folder


def test_a_later_run_moves_the_history_and_keeps_the_model_and_what_was_posted(folder):
    async def read(engine):
        return {user_id: baskets async for user_id, baskets in engine.histories()}

    histories = with_engine(read, None, folder / "store", False)
    assert len(histories.pop("visitor")) == 1
    stored = {basket.basket_id: to_datetime(basket.timestamp_us) for each in histories.values() for basket in each}
    expected = dict(demo_data.order_lines(YESTERDAY, 6).select("basket_id", "timestamp").rows())
    assert {basket_id: stored[basket_id] for basket_id in expected} == expected
    assert len(Registry(folder / "models").versions()) == 1


def test_the_printed_lines_work_and_a_shops_own_settings_are_left_alone(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "demo", symlinks=True)
    shops = {f"NEXTBASKET_{name}": str(tmp_path / "shop") for name in ("DATA_DIR", "MODELS", "REDIS_URL")}
    environment = clean_environment(NEXTBASKET_PORT="0", NEXTBASKET_DEMO_DIR=str(copy), **shops)
    with subprocess.Popen([*COMMAND, "demo"], stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            printed = []
            for line in process.stdout:
                printed.append(line)
                if line.startswith("Console:"):
                    break
            assert "<title>nextbasket" in httpx.get(printed[-1].split()[1], trust_env=False).text
            answers = []
            for _, url, *options in (shlex.split(line) for line in printed if line.startswith("curl")):
                method, body = ("POST", json.loads(options[-1])) if options else ("GET", None)
                answers.append(httpx.request(method, url, json=body, trust_env=False).raise_for_status().json())
        finally:
            process.terminate()
    explained, forecast, with_cart, receipt = answers
    assert explained["items"][0]["price"] > 0 and 0 < forecast["order_probability"] < 1
    assert explained["items"][0]["name"] in "".join(printed)
    assert explained["items"][0]["item_id"] not in [item["item_id"] for item in with_cart["items"]]
    assert receipt["outcome"] == "stored"
    assert process.returncode == 0 and not (tmp_path / "shop").exists()


def test_a_taken_port_is_told_before_any_training(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*COMMAND, "demo", "--port", str(taken.getsockname()[1]), "--demo-dir", tmp_path / "demo"]
        result = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    assert result.returncode == 1 and "--port" in result.stderr and not (tmp_path / "demo").exists()
