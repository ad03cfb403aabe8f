"""What `import`, `train` and `evaluate` make of their files."""

from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.errors import NextbasketError
from nextbasket.shop.item import ItemFacts

TOLD = "product = product_id, name = name, available = stock\nCatalogue items: 3; in the orders: 2; unavailable: 1."


@pytest.fixture
def catalogues(monkeypatch):
    """The catalogues that reach training."""
    given = []

    def job(histories, catalogue, *_):
        given.append(catalogue)
        return True

    monkeypatch.setattr(
        "nextbasket.cli.training.training_jobs", lambda: SimpleNamespace(train_and_activate=job, evaluate=job)
    )
    return given


@pytest.fixture
def run(save, tmp_path, redis_url, monkeypatch, catalogues):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEXTBASKET_REDIS_URL", redis_url)
    save("customer_id,date,product_id\na,2024-01-05,1\na,2024-01-05,2\n")
    save("product_id,sku,name,stock\n1,T,Tea,0\n2,M,Mug,4\n3,P,Pot,1\n", "items.csv")
    save("sku,stock\nT,0\n", "other.csv")
    return lambda words: CliRunner().invoke(app, words.split(), catch_exceptions=False)


@pytest.mark.parametrize("command", ["train orders.csv", "evaluate orders.csv", "train --from-redis"])
def test_training_gets_the_catalogue_under_the_ids_of_the_orders(run, catalogues, command):
    run("import orders.csv")
    assert TOLD in run(f"{command} --items items.csv").stderr
    assert ItemFacts("1", "Tea", available=False) in catalogues[0]
    with pytest.raises(NextbasketError, match="'sku' has ids like 'T', and the orders have ids like '1'"):
        run(f"{command} --items other.csv")


@pytest.mark.parametrize("command", ["import orders.csv", "import"])
def test_import_stores_the_catalogue_under_the_ids_of_the_orders(run, catalogues, command):
    run("import orders.csv")
    assert TOLD in run(f"{command} --items items.csv").stderr
    with pytest.raises(NextbasketError, match="No id of other"):
        run(f"{command} --items other.csv")
    run("train --from-redis")
    assert {item.item_id: item.available for item in catalogues[0]} == {"1": False, "2": True, "3": True}


def test_new_products_import_alone_when_their_column_is_named(run, catalogues):
    run("import orders.csv")
    run("import --items other.csv --item-column sku")
    run("train --from-redis")
    assert catalogues == [[ItemFacts("T", available=False)]]


@pytest.mark.parametrize("command", ["train --from-redis", "train"])
def test_under_torchrun_only_files_are_trained_on(run, catalogues, monkeypatch, command):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(NextbasketError, match="nextbasket export"):
        run(command)
    assert (run("train orders.csv").exit_code, len(catalogues)) == (0, 1)
