"""import, export, models, backup, restore and check."""

import asyncio
import json
import shutil

import polars as pl
import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.customers.baskets import Basket, to_datetime
from nextbasket.engine import NewBasket
from nextbasket.errors import NextbasketError
from nextbasket.jobs import exporting, sharing
from nextbasket.orders import history_frame, write_table
from nextbasket.scoring.query import Query
from nextbasket.shop.item import ItemFacts
from tests.planted import planted_histories
from tests.stores import as_new, day, new, opened

HISTORIES = planted_histories(users=8, baskets=5)


@pytest.fixture
def run(redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEXTBASKET_REDIS_URL", redis_url)
    write_table(tmp_path / "orders.csv", [history_frame(HISTORIES)])
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def ask(redis_url):
    def call(job, models=None):
        async def inside():
            async with opened(redis_url, models) as engine:
                return await job(engine)

        return asyncio.run(inside())

    return call


async def histories(engine):
    return {user_id: baskets async for user_id, baskets in engine.histories()}


def test_import_needs_no_model_and_prints_only_counts_as_json(run, ask):
    lines = sum(len(basket.items) for _, baskets in HISTORIES for basket in baskets)
    for told in ("stored: 40; already there: 0", "stored: 0; already there: 40"):
        result = run("import", "orders.csv", "--json")
        assert json.loads(result.stdout) == {"users": 8, "baskets": 40, "lines": lines, "skipped": 0}
        assert told in result.stderr
    assert ask(histories) == dict(HISTORIES)


def test_a_dry_run_or_an_unreadable_file_touches_no_server(run, shared_redis, tmp_path):
    (tmp_path / "bad.csv").write_text("colour,size\nred,1\n")
    assert json.loads(run("import", "orders.csv", "--dry-run", "--json").stdout)["baskets"] == 40
    for words in (["bad.csv"], ["orders.csv", "--items", "bad.csv"]):
        with pytest.raises(NextbasketError, match="colour"):
            run("import", *words)
    assert run("import").exit_code == 2
    assert shared_redis.client.dbsize() == 0


def test_import_names_conflicts_and_likely_duplicates(run, ask):
    first, second = HISTORIES[0][1][:2]
    ask(lambda engine: engine.add("user-0", new(first.basket_id, 0, "tea")))
    ask(lambda engine: engine.amend("user-0", "web", NewBasket({"tea": 1}, timestamp_us=second.timestamp_us)))
    told = run("import", "orders.csv").stdout
    assert "customer 'user-0', basket '0-0'\n" in told
    assert "customer 'user-0', basket '0-1' beside 'web'" in told


def test_a_catalogue_imports_on_its_own(run, ask, tmp_path):
    async def facts(engine):
        return engine.items(["007"])

    (tmp_path / "items.csv").write_text("item_id,name,available\n007,Tea,false\n")
    run("import", "--items", "items.csv")
    assert ask(facts) == [ItemFacts("007", "Tea", available=False)]


@pytest.mark.parametrize("name", ["history.csv", "history.parquet", "history.jsonl"])
def test_a_history_export_imports_back_whole(run, ask, shared_redis, monkeypatch, name):
    monkeypatch.setattr(exporting, "_BATCH_ROWS", 50)
    run("import", "orders.csv")
    odd = Basket("17850.0", day(3) + 1, {"007": 0.25, "+x": 2.0, " 4.71E+12": 1.0})
    ask(lambda engine: engine.amend("=1+1", odd.basket_id, as_new(odd)))
    assert "of 9 customers" in run("export", name, "--history").stdout
    shared_redis.client.flushall()
    run("import", name)
    assert ask(histories) == dict(HISTORIES) | {"=1+1": [odd]}


@pytest.mark.parametrize("processes", [0, 1])
def test_exported_recommendations_are_those_of_a_single_call(run, ask, models_dir, monkeypatch, processes):
    async def one_by_one(engine):
        answers = [await engine.recommend(user_id, Query(day(40), 5, explain=True)) for user_id, _ in HISTORIES]
        return [
            (answer.user_id, rank, item.item_id, item.name, item.explanation.due)
            for answer in answers
            for rank, item in enumerate(answer.items, 1)
        ]

    monkeypatch.setattr(exporting, "_BATCH_ROWS", 12)
    monkeypatch.setattr(sharing, "useful_processes", lambda users: processes)
    run("import", "orders.csv")
    ask(lambda engine: engine.mute("user-0", "soup"))
    ask(lambda engine: engine.mute("browser", "soup"))
    run("export", "next.parquet", "--models", models_dir, "-k", 5, "--explain", "--at", to_datetime(day(40)))
    exported = pl.read_parquet("next.parquet").select("user_id", "rank", "item_id", "name", "due")
    assert sorted(exported.rows()) == ask(one_by_one, models_dir)


def test_an_export_that_cannot_be_made_says_why_and_leaves_no_file(run, models_dir, tmp_path):
    run("import", "orders.csv")
    for option in (["-k", 0], ["-k", "ten"], ["--at", "soon"], ["--due-within-days", "nan"]):
        assert run("export", "next.csv", *option).exit_code == 2
    for words, message in (
        (["next.csv"], "No model"),
        (["next.txt", "--models", models_dir], "must end in"),
        (["next.csv", "--models", models_dir, "-k", "auto", "--strategy", "empg"], "auto"),
    ):
        with pytest.raises(NextbasketError, match=message):
            run("export", *words)
    assert [path.name for path in tmp_path.iterdir()] == ["orders.csv"]


def test_models_are_listed_activated_warmed_and_rolled_back(run, models_dir, second_bundle, bundle):
    assert "holds no model" in run("models", "list").stdout
    shutil.copytree(models_dir, "models")
    shutil.copytree(second_bundle, f"models/{second_bundle.name}")
    run("import", "orders.csv")
    assert "rebuilt: 0" in run("models", "warm").stdout
    run("models", "activate", second_bundle.name)
    assert [line[0] for line in run("models", "list").stdout.splitlines()] == [" ", "*"]
    assert "rebuilt: 8" in run("models", "warm").stdout
    assert run("models", "rollback").stdout == f"{bundle.version} is active.\n"


def test_a_backup_restores_into_the_embedded_server(run, monkeypatch, tmp_path):
    run("import", "orders.csv")
    run("backup", "shop.jsonl.gz")
    monkeypatch.delenv("NEXTBASKET_REDIS_URL")
    monkeypatch.setenv("NEXTBASKET_DATA_DIR", str(tmp_path / "data"))
    assert "Restored 8 customers" in run("restore", "shop.jsonl.gz").stdout
    assert "Customers: 8; baskets: 40." in run("check").stdout


def test_check_fails_until_the_store_is_repaired(run, ask):
    run("import", "orders.csv")
    ask(lambda engine: engine.store.ledger.correct({"totals": {"baskets": 1}}))
    with pytest.raises(NextbasketError, match="--repair"):
        run("check")
    assert "counts repaired: 1" in run("check", "--repair").stdout
    assert run("check").exit_code == 0
