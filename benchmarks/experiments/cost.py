"""python -m benchmarks.experiments.cost ORDERS_FILE MODELS_DIR

Serves the file's customers from one worker. Prints the processor time of a GET with and without an experiment, and
what reading a result costs and does to other requests.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks.speed.calls import KEY, Call, get
from benchmarks.speed.load import Load
from benchmarks.speed.processes import HOST, NEXTBASKET, Server, free_port, run, serving
from nextbasket.client import Arm, Client
from nextbasket.orders import read_orders

ARMS = Arm("a", 0.5), Arm("b", 0.5, max_per_group=100)  # both are scored; a held-out arm would flatter the figure
ASKED_USERS, ROUNDS, ROUND_SECONDS = 1_000, 7, 2


def processor_seconds(server: Server, work: Callable[[], object]) -> float:
    """Of the worker and its embedded Redis."""
    processes = [worker := psutil.Process(server.pid), *worker.children(recursive=True)]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    work()
    return sum(sum(process.cpu_times()[:2]) for process in processes) - before


def microseconds_a_call(server: Server, calls: Sequence[Call], connections: int) -> float:
    load = Load()
    seconds = processor_seconds(server, partial(load.rate, server, calls, ROUND_SECONDS, connections))
    assert not load.failed
    return seconds / load.requests * 1e6


def report(server: Server, client: Client, user_ids: Sequence[str]) -> None:
    plain, exposed = ([get(user_id, named) for user_id in user_ids] for named in (None, {"experiment": "few"}))
    Load().one_by_one(server, exposed)
    for connections in (1, 16):
        rounds = [
            [microseconds_a_call(server, calls, connections) for calls in (plain, exposed)] for _ in range(ROUNDS)
        ]
        without, within = map(median, zip(*rounds, strict=True))
        print(f"{connections} connections: {without:.0f} µs a GET, and {within:.0f} µs in an experiment")
    for name in ("few", "all"):
        customers = sum(arm.customers for arm in client.experiment_result(name).arms)
        seconds = processor_seconds(server, partial(client.experiment_result, name))
        print(f"A result of {customers:,} customers: {seconds:.2f} s of processor time")
    alone, beside = Load().one_by_one(server, plain), []
    with ThreadPoolExecutor() as pool:
        started, reading = time.perf_counter(), pool.submit(client.experiment_result, "all")
        while not reading.done():
            beside += Load().one_by_one(server, plain[:50])
    print(f"A GET alone: median {median(alone):.1f} ms, longest {max(alone):.1f} ms")
    print(f"During {time.perf_counter() - started:.1f} s of reading: {median(beside):.1f} ms, {max(beside):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("orders_file", type=lambda path: Path(path).resolve())
    parser.add_argument("models_dir", type=lambda path: Path(path).resolve())
    args, port = parser.parse_args(), free_port()
    user_ids = read_orders([args.orders_file]).lines["user_id"].unique().sort().sample(ASKED_USERS, seed=0).to_list()
    with TemporaryDirectory() as folder:
        log, store = Path(folder, "log"), ["--data-dir", Path(folder, "data"), "--models", args.models_dir]
        run([*NEXTBASKET, "import", args.orders_file, *store], log)
        with (
            serving(
                [*NEXTBASKET, "serve", "--port", port, *store], port, "/ready", log, {"NEXTBASKET_API_KEY": KEY}
            ) as server,
            Client(f"http://{HOST}:{port}", KEY, timeout_seconds=600) as client,
        ):
            for name in ("few", "all"):
                client.start_experiment(name, ARMS)
            run([*NEXTBASKET, "export", "all.parquet", "--experiment", "all", *store], log)
            report(server, client, user_ids)


if __name__ == "__main__":
    main()
