import asyncio
import json

import polars as pl
import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.errors import NextbasketError
from nextbasket.experiments.experiment import Arm
from tests.experimenting import order
from tests.stores import day, opened

USERS = [f"user-{n}" for n in range(30)]


@pytest.fixture
def run(redis_url, models_dir, tmp_path, monkeypatch):
    async def prepare():
        async with opened(redis_url, models_dir) as engine:
            await engine.add_many([(user, order(5, "1", day(0))) for user in USERS])
            await engine.mute("no customer", "tea")
            await engine.experiments.start("emails", (Arm("none", 0.5, hold_out=True), Arm("sent", 0.5)))

    asyncio.run(prepare())
    monkeypatch.chdir(tmp_path)
    variables = {"NEXTBASKET_REDIS_URL": redis_url, "NEXTBASKET_MODELS": str(models_dir)}
    return lambda *words: CliRunner().invoke(app, words, env=variables, catch_exceptions=False).stdout


def test_an_export_counts_every_customer_and_lists_no_item_for_the_held_out(run):
    run("export", "customers.csv", "--customers", "--experiment", "emails")
    run("export", "items.csv", "--experiment", "emails")
    customers, items = pl.read_csv("customers.csv"), pl.read_csv("items.csv")
    sent, held = customers.filter(arm="sent"), customers.filter(arm="none")
    assert sorted(customers["user_id"]) == sorted(USERS)
    assert (held["item_1_id"].count(), sent["item_1_id"].null_count()) == (0, 0)
    assert set(items.select("user_id", "arm").rows()) == set(sent.select("user_id", "arm").rows())
    result = json.loads(run("experiments", "emails", "--json"))
    assert [arm["customers"] for arm in result["arms"]] == [len(held), len(sent)]
    assert run("experiments").splitlines()[-1] == result["summary"]


def test_a_wrong_name_is_refused_and_writes_no_file(run, tmp_path):
    with pytest.raises(NextbasketError, match="The store has emails"):
        run("experiments", "mails")
    with pytest.raises(NextbasketError, match="experiment: There is none"):
        run("export", "items.csv", "--experiment", "mails")
    assert not (tmp_path / "items.csv").exists()
