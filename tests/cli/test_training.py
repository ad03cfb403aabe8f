import json
import shutil
from dataclasses import replace

import msgspec
import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.cli.training import LEFT_INACTIVE
from nextbasket.customers.baskets import DAY_US, to_datetime
from nextbasket.model.registry import Registry
from nextbasket.model.train_options import TrainOptions
from nextbasket.orders import history_frame
from nextbasket.scoring.query import STRATEGIES
from tests.planted import START_US, planted_histories


@pytest.fixture
def orders(tmp_path):
    history_frame(planted_histories(users=60)).write_csv(tmp_path / "orders.csv")
    return tmp_path / "orders.csv"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_nightly_retrain_reads_history_and_catalogue_from_redis(orders, redis_url, tmp_path):
    (tmp_path / "items.csv").write_text("item_id,name,category\nsoup,Leek soup,meals\n")
    store = "--redis-url", redis_url, "--models", tmp_path / "models"
    assert run("import", orders, "--items", tmp_path / "items.csv", *store).exit_code == 0
    result = run("train", "--from-redis", "--epochs", 1, "--gamma", 0.5, *store)
    registry = Registry(tmp_path / "models")
    bundle = registry.load(registry.active())
    assert all(name in result.stdout for name in ("learned", "frequency", "Saved and activated"))
    assert (bundle.manifest.data.baskets, bundle.manifest.settings.gamma) == (60 * 14, 0.5)
    assert {item.item_id: item.name for item in bundle.network.items}["soup"] == "Leek soup"


@pytest.mark.parametrize(("options", "status", "active"), [((), LEFT_INACTIVE, "old"), (("--force",), 0, "poor")])
def test_a_worse_model_is_saved_and_activated_only_by_force(
    orders, models_dir, bundle, tmp_path, monkeypatch, options, status, active
):
    manifest = msgspec.structs.replace(bundle.manifest, version="poor", default_strategy="popular")
    monkeypatch.setattr("nextbasket_training.jobs.train", lambda *_: replace(bundle, manifest=manifest))
    registry = Registry(shutil.copytree(models_dir, tmp_path / "models"))
    assert run("train", orders, "--models", registry.models_dir, *options).exit_code == status
    assert registry.active() == {"old": bundle.version, "poor": "poor"}[active]
    comparison = registry.manifest("poor").comparison
    assert comparison.other_version == bundle.version
    assert f"on the same baskets {comparison.ndcg:.3f}" in run("models", "list", "--models", registry.models_dir).stdout
    assert comparison.low < comparison.ndcg - comparison.other_ndcg < comparison.high < 0


@pytest.mark.parametrize(
    ("strategy", "active_strategy", "users", "status", "told"),
    [
        ("popular", "learned", 30, LEFT_INACTIVE, "on 60 held-out baskets"),
        ("learned", "learned", 30, LEFT_INACTIVE, "on 60 held-out baskets"),
        ("learned", "popular", 30, 0, "on 60 held-out baskets"),
        ("popular", "learned", 10, 0, "20 held-out baskets are too few"),
    ],
)
def test_a_model_of_old_orders_must_beat_the_active_one_on_its_own_final_days(
    bundle, tmp_path, monkeypatch, strategy, active_strategy, users, status, told
):
    eight_weeks = [(user_id, baskets[:8]) for user_id, baskets in planted_histories(users=users)]
    history_frame(eight_weeks).write_csv(tmp_path / "old.csv")
    validation = msgspec.structs.replace(bundle.manifest.validation, start=to_datetime(START_US + 42 * DAY_US))
    manifest = msgspec.structs.replace(bundle.manifest, version="old", default_strategy=strategy, validation=validation)
    monkeypatch.setattr("nextbasket_training.jobs.train", lambda *_: replace(bundle, manifest=manifest))
    registry = Registry(tmp_path / "models")
    active = replace(bundle, manifest=msgspec.structs.replace(bundle.manifest, default_strategy=active_strategy))
    registry.activate(active.save(registry.models_dir).name)
    result = run("train", tmp_path / "old.csv", "--models", registry.models_dir)
    assert (result.exit_code, registry.active()) == (status, bundle.version if status else "old")
    assert told in result.stdout
    assert "its orders are older" in result.stdout


def test_both_commands_pass_on_the_model_options(orders, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr("nextbasket_training.jobs.train", lambda _, __, options, ___: given.append(options))
    monkeypatch.setenv("NEXTBASKET_MAX_ITEMS", "50")
    run("train", orders, "--models", tmp_path, "--network", "dream", "--seed", 7)
    run("evaluate", orders, "--network", "dream", "--seed", 7)
    assert given == [TrainOptions(network="dream", max_items=50, seed=7)] * 2


def test_train_wants_exactly_one_source(orders):
    assert run("train").exit_code == run("train", orders, "--from-redis").exit_code == 2


def test_evaluate_gives_json_and_a_report_that_needs_nothing_else(orders, tmp_path):
    result = run("evaluate", orders, "--json", "-k", 3, "-k", 10, "--report", tmp_path / "report.html", "--epochs", 2)
    results, page = json.loads(result.stdout), (tmp_path / "report.html").read_text()
    assert set(results["strategies"]) == set(STRATEGIES)
    assert results["strategies"]["popular"]["3"]["lead"]["ndcg"]["high"] < 0
    assert f"{results['strategies']['learned']['10']['metrics']['ndcg']:.4f}" in page
    assert page.count("<svg") == 3 and "backtest of orders.csv" in page
    assert results["history"]["last"] < results["future"]["first"] and results["forecast"]["customers"] == 60
    assert not any(text in page for text in ("src=", 'href="http', "<script", "<link"))
