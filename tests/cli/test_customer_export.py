"""export --customers, as docs/reminders.md uses it."""

import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.customers.baskets import Basket, to_microseconds
from nextbasket.orders import history_frame, write_table
from tests.released.fixtures import HERE

NOW = datetime.now(UTC)
GUIDE = (Path(__file__).parents[2] / "docs/reminders.md").read_text()
SILENT_DAYS = {"due@example.com": 27, "early@example.com": 3, "late": 45, "=gone": 200}


@pytest.fixture
def run(redis_url, models_dir, tmp_path, monkeypatch):
    """Against a store of monthly buyers."""

    def command(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    def monthly(silent_days):
        times = [NOW - timedelta(days=silent_days + 30 * months) for months in (3, 2, 1, 0)]
        return [Basket(str(number), to_microseconds(time), {"soup": 2}) for number, time in enumerate(times)]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEXTBASKET_REDIS_URL", redis_url)
    monkeypatch.setenv("NEXTBASKET_MODELS", str(models_dir))
    write_table(tmp_path / "orders.csv", [history_frame((user, monthly(days)) for user, days in SILENT_DAYS.items())])
    assert command("import", "orders.csv").exit_code == 0
    return command


def rows(path):
    return {row["user_id"]: row for row in pl.read_csv(path).iter_rows(named=True)}


def test_the_recipes_write_what_they_say(run):
    for command in re.findall(r"^nextbasket (export .*)$", GUIDE, re.MULTILINE):
        result = run(*shlex.split(command.replace("$today", f"{NOW:%Y-%m-%d}")))
        assert "forecasts of 4 customers" in result.stdout
    customers, reminders, lapsing = map(rows, ("customers.csv", "reminders.csv", "lapsing.csv"))

    due = customers["due@example.com"]
    assert (due["email"], customers["late"]["email"], due["usual_interval_days"]) == ("due@example.com", None, 30)
    assert 0 < due["item_3_score"] <= due["item_1_score"] <= due["order_probability"]
    assert all(f"`{column}`" in GUIDE for column in reminders["late"] if not re.match("item_[23]|model", column))
    listed = {user: (row["item_1_id"], row["item_1_quantity"]) for user, row in reminders.items() if row["item_1_id"]}
    assert listed == {"due@example.com": ("soup", 2)}
    assert [lapsing[user]["state"] for user in ("early@example.com", "late", "'=gone")] == [
        "active",
        "overdue",
        "lapsed",
    ]


@pytest.mark.parametrize("options", [["--history"], ["-k", "auto"], ["--within-days", 366]])
def test_options_that_give_no_such_rows_are_refused(run, options):
    assert run("export", "customers.csv", "--customers", *options).exit_code == 2


def test_a_released_bundle_says_to_retrain_and_writes_nothing(run, tmp_path):
    result = run("export", "customers.csv", "--customers", "--models", HERE / "models")
    assert "nextbasket train" in str(result.exception)
    assert not (tmp_path / "customers.csv").exists()
