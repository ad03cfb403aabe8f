"""Whole commands, with their start-up, on all cores."""

import shutil
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import draw
from benchmarks.speed.datasets import Name
from benchmarks.speed.processes import BenchmarkError, Cost
from benchmarks.speed.report import Row
from benchmarks.speed.service import CHECKED, EXPERIMENT, Service, require_same, served, worker
from nextbasket.customers.baskets import to_datetime
from nextbasket.model.registry import Registry


def commands(bench: Bench, name: Name) -> list[Row]:
    """Each runs once. The import counts as it was when the store was made."""
    dataset = bench.datasets[name]
    imported, users = dataset.imported(), dataset.baskets["user_id"].n_unique()
    costs, models = {"import": imported.cost}, ["--models", dataset.models]
    with dataset.store() as url, TemporaryDirectory() as scratch:
        run = partial(dataset.run, redis_url=url)
        costs["check"] = run("check", *models)
        costs["export"] = run("export", "export.csv", *models)
        costs["export --customers"] = run("export", "customers.csv", "--customers", *models)
        costs["backup"] = run("backup", "backup.jsonl.gz")
        with worker(dataset, url) as server:
            service = Service(dataset, url, server)
            service.start_experiment()
            costs["export --experiment"] = run("export", "export.csv", "--experiment", EXPERIMENT, *models)
            result_seconds = _result_seconds(service, users)
        costs["experiments"] = run("experiments")
        costs["models warm"] = run("models", "warm", "--models", _renamed(dataset.models, Path(scratch)))
    with dataset.store(empty=True) as url:
        costs["restore"] = dataset.run("restore", "backup.jsonl.gz", *models, redis_url=url)
        with worker(dataset, url) as server:
            if (stored := Service(dataset, url, server).stored_baskets()) != len(dataset.baskets):
                raise BenchmarkError(f"The restored store has {stored:,} of {len(dataset.baskets):,} baskets.")
    return [*_rows(name, costs), Row(f"{name}: an experiment's result through the client", result_seconds, "s")]


def training(bench: Bench, name: Name) -> list[Row]:
    dataset = bench.datasets[name]
    costs = {"evaluate": dataset.run("evaluate", dataset.orders, "--items", dataset.items)}
    with dataset.store() as url, TemporaryDirectory() as scratch:
        folders = ["--models", _renamed(dataset.models, Path(scratch, "models")), "--backups", Path(scratch, "backups")]
        costs["maintain"] = dataset.run("maintain", *folders, redis_url=url)
    return _rows(name, costs)


def redis_memory(bench: Bench, name: Name) -> list[Row]:
    """All that Redis uses after an import: histories, profiles, counts and the catalogue."""
    dataset = bench.datasets[name]
    used, baskets = dataset.imported().redis_bytes, dataset.baskets
    lines, target = int(baskets["item_id"].list.len().sum()), 130 if name == "tafeng" else None
    return [
        Row(f"{name}: Redis memory an order line", used / lines, "bytes", at_most=target),
        Row(f"{name}: Redis memory a customer", used / baskets["user_id"].n_unique(), "bytes"),
    ]


def exporting(bench: Bench) -> list[Row]:
    dataset = bench.datasets["tafeng"]
    users, path = dataset.baskets["user_id"].n_unique(), dataset.folder / "export.csv"
    with served(dataset) as service:
        at_us, answers = service.check([(visit.user_id, {}) for visit in draw(dataset.baskets, CHECKED)])
        options = ["--models", dataset.models, "--at", to_datetime(at_us).isoformat()]

        def export() -> float:
            return users / dataset.run("export", path, *options, redis_url=service.redis_url).seconds

        rate, plain = bench.in_turn({"export": export, "GET": bench.get_rate(service)})
    exported = pl.read_csv(path, infer_schema=False).with_columns(pl.col("score").cast(float))
    if (found := exported["user_id"].n_unique()) != users:
        raise BenchmarkError(f"The export holds {found:,} of {users:,} users.")
    for answer in answers:
        require_same("The export", exported.filter(user_id=answer["user_id"]).to_dicts(), answer["items"])
    return [Row("export, customers", rate, "/s", "GET", plain, at_least=2.2)]


def _result_seconds(service: Service, users: int) -> float:
    with service.client() as client:
        started = time.perf_counter()
        result = client.experiment_result(EXPERIMENT)
        seconds = time.perf_counter() - started
    if (counted := sum(arm.customers for arm in result.arms)) != users:
        raise BenchmarkError(f"The experiment counts {counted:,} of {users:,} customers.")
    return seconds


def _renamed(models: Path, folder: Path) -> Path:
    """A folder with the active model under another version, so that no stored profile is that model's."""
    version = str(Registry(models).active())
    shutil.copytree(models / version, folder / f"{version}-copy")
    Registry(folder).activate(f"{version}-copy")
    return folder


def _rows(name: Name, costs: dict[str, Cost]) -> list[Row]:
    return [
        row
        for command, cost in costs.items()
        for row in (
            Row(f"{name}: {command}", cost.seconds, "s", "CPU time with Redis's", cost.cpu_seconds),
            Row(f"{name}: {command}, peak memory with Redis", cost.peak_mb, "MB"),
        )
    ]
