"""Comparisons of whole commands. Their time is the wall time of the process, start-up included, on all cores."""

import polars as pl

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import draw
from benchmarks.speed.datasets import Imported
from benchmarks.speed.processes import NEXTBASKET, BenchmarkError, Cost, run
from benchmarks.speed.report import Row
from benchmarks.speed.service import CHECKED, require_same, served
from nextbasket.customers.baskets import to_datetime


def importing(bench: Bench) -> list[Row]:
    """One import, made afresh. POSTs follow it, into the store that it filled."""
    dataset = bench.datasets["tafeng"]
    imported, baskets = dataset.imported(again=True), dataset.baskets
    with served(dataset) as service:
        if (stored := service.stored_baskets()) != len(baskets):
            raise BenchmarkError(f"The import stored {stored:,} of {len(baskets):,} baskets.")
        service.check([(visit.user_id, {}) for visit in draw(baskets, CHECKED)])
        single, many = bench.in_turn({"1 connection": bench.post_rate(service, 1), "16": bench.post_rate(service)})
    rate, lines = len(baskets) / imported.seconds, int(baskets["item_id"].list.len().sum())
    return [
        Row("import, baskets", rate, "/s", "POSTing one by one", single, at_least=5),
        Row("import, baskets", rate, "/s", "POSTing on 16 connections", many),
        Row("Redis memory an order line", imported.redis_bytes / lines, "bytes", at_most=180),
    ]


def exporting(bench: Bench) -> list[Row]:
    dataset = bench.datasets["tafeng"]
    users, path = dataset.baskets["user_id"].n_unique(), dataset.folder / "export.csv"
    with served(dataset) as service:
        at_us, answers = service.check([(visit.user_id, {}) for visit in draw(dataset.baskets, CHECKED)])
        options = ["--models", dataset.models, "--redis-url", service.redis_url, "--at", to_datetime(at_us).isoformat()]

        def export() -> float:
            return users / run([*NEXTBASKET, "export", path, *options], dataset.folder / "export.log").seconds

        rate, plain = bench.in_turn({"export": export, "GET": bench.get_rate(service)})
    exported = pl.read_csv(path, infer_schema=False).with_columns(pl.col("score").cast(float))
    if (found := exported["user_id"].n_unique()) != users:
        raise BenchmarkError(f"The export holds {found:,} of {users:,} users.")
    for answer in answers:
        require_same("The export", exported.filter(user_id=answer["user_id"]).to_dicts(), answer["items"])
    return [Row("export, users", rate, "/s", "plain GET", plain, at_least=2)]


def tenfold(bench: Bench) -> list[Row]:
    """Ten copies of Ta-Feng that share no user and no item. Training and import count as they were last recorded."""
    large, small, rows = bench.datasets["tenfold"], bench.datasets["tafeng"], []
    costs: dict[str, tuple[Cost | Imported, Cost | Imported]] = {
        "train": (large.trained(), small.trained()),
        "import": (large.imported(), small.imported()),
    }
    for verb, (cost, base) in costs.items():
        rows.append(Row(f"tenfold: {verb}", cost.seconds, "s", "Ta-Feng", base.seconds, at_most=12))
        rows.append(Row(f"tenfold: peak memory of {verb}", cost.peak_mb, "MB", at_most=8_000))
    with served(large) as ten, served(small) as one:
        rate, plain = bench.in_turn({"tenfold": bench.get_rate(ten), "Ta-Feng": bench.get_rate(one)})
    return [*rows, Row("tenfold: GET", rate, "/s", "Ta-Feng", plain, at_least=0.7)]
