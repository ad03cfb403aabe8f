"""Runs the comparisons, and reports every result that the work folder holds."""

import argparse
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from shutil import which

import msgspec

from benchmarks.speed import commands, footprint, serving
from benchmarks.speed.bench import ROUND_SECONDS, Bench
from benchmarks.speed.datasets import Dataset, Name
from benchmarks.speed.long_history import long_history
from benchmarks.speed.plot import plot
from benchmarks.speed.processes import CORES, BenchmarkError
from benchmarks.speed.report import Result, Row, table
from benchmarks.speed.servers import servers
from benchmarks.speed.soak import SOAK_SECONDS, soak

Comparison = Callable[[Bench], list[Row]]
SIZES: tuple[Name, ...] = ("small", "tafeng", "large")


def _epoch(bench: Bench) -> list[Row]:
    from benchmarks.speed.epoch import epoch  # torch is slow to import

    return epoch(bench)


def _each(kind: str, compare: Callable[[Bench, Name], list[Row]], shops: Iterable[Name]) -> dict[str, Comparison]:
    return {f"{kind}-{name}": partial(compare, name=name) for name in shops}


COMPARISONS: dict[str, Comparison] = {
    "servers": servers,
    "requests": serving.under_load,
    "tail": serving.tail,
    "export": commands.exporting,
    **_each("get", serving.other_shop, ("journey", "large")),
    **_each("alone", serving.alone, SIZES),
    **_each("commands", commands.commands, SIZES),
    **_each("training", commands.training, ("small",)),
    **_each("redis", commands.redis_memory, ("tafeng", "large", "journey")),
    "history": long_history,
    "startup": footprint.startup,
    "catalogue": footprint.large_catalogue,
    "epoch": _epoch,
    "soak": soak,
}


def _arguments() -> argparse.Namespace:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("data_dir", type=folder, help="holds tafeng.parquet, journey.parquet and their -items.parquet files")
    add("--work", type=folder, required=True, help="keeps models, stores, the peers' environments, logs and results")
    add("--only", nargs="+", choices=COMPARISONS, metavar="NAME", help="of %(choices)s; the default is all but soak")
    add("--seconds", type=int, help=f"of a round ({ROUND_SECONDS}), or of the whole soak ({SOAK_SECONDS})")
    add("--copies", type=int, default=10, help="of Ta-Feng's customers in the large shop (%(default)s)")
    add("--tafeng-models", type=folder, metavar="DIR", help="serve this folder's active model, and train none")
    add("--journey-models", type=folder, metavar="DIR", help="the same for Journey")
    add("--reimport", action="store_true", help="make the stores again, as after a change to the code")
    arguments = parser.parse_args()
    if len(CORES) < 2 or not all(map(which, ("wrk", "taskset", "redis-server"))):
        parser.error("this needs two cores, and wrk, taskset and redis-server on PATH")
    return arguments


def _datasets(arguments: argparse.Namespace) -> dict[Name, Dataset]:
    dataset = partial(Dataset, data_dir=arguments.data_dir, work=arguments.work)
    tafeng = partial(dataset, "tafeng", models=arguments.tafeng_models)
    journey = dataset("journey", 1, models=arguments.journey_models)
    return {"small": tafeng(0.1), "tafeng": tafeng(1), "large": tafeng(arguments.copies), "journey": journey}


def _measure(name: str, bench: Bench, path: Path) -> bool:
    """Returns whether every answer was right."""
    started = time.perf_counter()
    path.unlink(missing_ok=True)
    try:
        rows = COMPARISONS[name](bench)
    except Exception as error:  # the other comparisons go on
        print(f"{name} failed: {error if isinstance(error, BenchmarkError) else traceback.format_exc()}", flush=True)
        return False
    result = Result(datetime.now(UTC), rows, bench.samples, bench.load.requests, bench.load.failed)
    path.write_bytes(msgspec.json.encode(result))
    print(f"{name} took {time.perf_counter() - started:.0f} s", flush=True)
    return not result.failed


def main() -> int:
    """The exit status tells whether the answers were right, not whether the targets were met."""
    arguments = _arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    work, names = arguments.work, arguments.only or [name for name in COMPARISONS if name != "soak"]
    datasets = _datasets(arguments)
    for dataset in datasets.values() if arguments.reimport else ():
        dataset.forget_import()

    paths = {name: work / "results" / f"{name}.json" for name in COMPARISONS}
    (work / "results").mkdir(parents=True, exist_ok=True)
    right = [_measure(name, Bench(datasets, work, arguments.seconds), paths[name]) for name in names]
    results = {
        name: msgspec.json.decode(path.read_bytes(), type=Result) for name, path in paths.items() if path.exists()
    }
    (work / "performance.md").write_text(table(results), encoding="utf-8")
    plot(results, work / "performance.png")
    print(f"\n{table(results)}")
    if earlier := [f"{name} ({each.measured:%F %R} UTC)" for name, each in results.items() if name not in names]:
        print(f"Kept from earlier runs: {', '.join(earlier)}.")
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
