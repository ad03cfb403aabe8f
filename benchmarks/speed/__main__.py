"""Runs the comparisons, and reports every result that the work folder holds."""

import argparse
import shutil
import signal
import sys
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import msgspec

from benchmarks.speed import bulk, footprint, serving
from benchmarks.speed.bench import ROUND_SECONDS, Bench
from benchmarks.speed.datasets import Dataset, Name
from benchmarks.speed.processes import CORES, BenchmarkError
from benchmarks.speed.report import Result, Row, plot, table


def _epoch(bench: Bench) -> list[Row]:
    from benchmarks.speed.epoch import epoch  # torch is slow to import

    return epoch(bench)


# Each with the data sets that it needs beside Ta-Feng.
COMPARISONS: dict[str, tuple[Callable[[Bench], list[Row]], tuple[Name, ...]]] = {
    "servers": (serving.servers, ()),
    "journey": (serving.journey, ("journey",)),
    "tail": (serving.tail, ()),
    "filters": (serving.filters, ()),
    "post": (serving.posts, ()),
    "history": (serving.history, ()),
    "import": (bulk.importing, ()),
    "export": (bulk.exporting, ()),
    "epoch": (_epoch, ()),
    "tenfold": (bulk.tenfold, ("tenfold",)),
    "startup": (footprint.startup, ()),
    "soak": (footprint.soak, ()),
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("data_dir", type=Path, help="holds tafeng.parquet, journey.parquet and their -items.parquet files")
    add("--work", type=Path, required=True, help="keeps models, stores, the peers' environments, logs and results")
    add("--only", nargs="+", choices=COMPARISONS, help="the default is all but the soak")
    add("--seconds", type=int, help=f"of a round ({ROUND_SECONDS}), or of the whole soak ({footprint.SOAK_SECONDS})")
    add("--prepare", nargs="+", choices=get_args(Name), help="only train and import these data sets, for later runs")
    add("--fresh", action="store_true", help="train and import again the data sets that this run needs")
    add("--reimport", action="store_true", help="import them again, and keep their models")
    arguments = parser.parse_args()
    if len(CORES) < 2 or not all(map(shutil.which, ("wrk", "taskset", "redis-server"))):
        parser.error("this needs two cores, and wrk, taskset and redis-server on PATH")
    return arguments


def _measure(name: str, bench: Bench, path: Path) -> bool:
    """Returns whether every answer was right."""
    started = time.perf_counter()
    path.unlink(missing_ok=True)
    try:
        rows = COMPARISONS[name][0](bench)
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
    work, names = arguments.work.resolve(), arguments.only or [name for name in COMPARISONS if name != "soak"]
    datasets = {name: Dataset(name, arguments.data_dir, work) for name in get_args(Name)}
    for needed in arguments.prepare or {"tafeng"}.union(*(COMPARISONS[name][1] for name in names)):
        if arguments.fresh:
            shutil.rmtree(datasets[needed].folder, ignore_errors=True)
        if arguments.reimport:
            datasets[needed].forget_import()
        if arguments.prepare:
            datasets[needed].imported()
    if arguments.prepare:
        return 0

    paths = {name: work / "results" / f"{name}.json" for name in COMPARISONS}
    (work / "results").mkdir(parents=True, exist_ok=True)
    right = [_measure(name, Bench(datasets, work, arguments.seconds), paths[name]) for name in names]
    results = {
        name: msgspec.json.decode(path.read_bytes(), type=Result) for name, path in paths.items() if path.exists()
    }
    (work / "performance.json").write_bytes(msgspec.json.format(msgspec.json.encode(results)))
    (work / "performance.md").write_text(table(results), encoding="utf-8")
    plot(results, work / "performance.png")
    print(f"\n{table(results)}")
    if earlier := [f"{name} ({each.measured:%F %R} UTC)" for name, each in results.items() if name not in names]:
        print(f"Kept from earlier runs: {', '.join(earlier)}.")
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
