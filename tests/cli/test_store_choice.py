"""Which store a command uses, and when it refuses to."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.errors import NextbasketError

READERS = [
    ["backup", "good.gz"],
    ["check"],
    ["export", "next.csv", "--history"],
    ["models", "warm"],
    ["train", "--from-redis"],
    ["maintain"],
]


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def orders(name, baskets, products):
    lines = [f"{name}-{n % 9},{name}-{n},2024-01-{1 + n % 28:02},{products[n % len(products)]}" for n in range(baskets)]
    Path(f"{name}.csv").write_text("\n".join(["user_id,basket_id,timestamp,item_id", *lines]))
    return f"{name}.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.gz").write_text("the good backup")


@pytest.mark.parametrize("words", READERS, ids=lambda words: words[0])
def test_a_command_that_reads_makes_no_store(words, redis_url, shared_redis):
    for place in (["--data-dir", "typo"], ["--redis-url", f"{redis_url}/5"]):
        with pytest.raises(NextbasketError, match=r"no nextbasket store .*(typo|/5)"):
            run(*words, *place)
    assert [path.read_text() for path in Path().iterdir()] == ["the good backup"]
    assert shared_redis.client.info("keyspace") == {}


def test_an_empty_store_replaces_no_backup(redis_url):
    Path("items.csv").write_text("item_id,name\ntea,Tea\n")
    run("import", "--items", "items.csv", "--redis-url", redis_url)
    with pytest.raises(NextbasketError, match="not replaced"):
        run("backup", "good.gz", "--redis-url", redis_url)
    assert Path("good.gz").read_text() == "the good backup"


def test_a_command_names_its_store_but_not_the_password(start_redis):
    server = start_redis(requirepass="s3cret")
    url, shown = f"redis://:s3cret@127.0.0.1:{server.port}/2", f"redis://127.0.0.1:{server.port}/2"
    assert f"Making a new store at {shown}." in run("import", orders("a", 1, ["tea"]), "--redis-url", url).stderr
    assert run("check", "--redis-url", url).stderr == f"Using the store at {shown}.\n"
    assert f"Making a new store in {Path('shop').resolve()}." in run("import", "a.csv", "--data-dir", "shop").stderr


def test_a_sizeable_file_that_shares_no_product_with_the_history_needs_saying_so(redis_url, monkeypatch):
    monkeypatch.setenv("NEXTBASKET_REDIS_URL", redis_url)
    run("import", orders("trial", 2, ["test"]))
    run("import", orders("grocer", 60, ["tea", "jam"]))
    with pytest.raises(NextbasketError, match="--same-shop"):
        run("import", orders("pets", 60, ["lead", "bowl"]))
    assert "baskets: 62." in run("check").stdout
    run("import", orders("today", 5, ["rye"]))
    run("import", orders("month", 60, ["oats", "jam"]))
    run("import", "pets.csv", "--same-shop")
    assert "baskets: 187." in run("check").stdout
