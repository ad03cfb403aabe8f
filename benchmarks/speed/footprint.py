"""How soon a worker is ready, how much memory it takes, and whether that levels off."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median

import polars as pl

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import Call, draw, filtered, get, post
from benchmarks.speed.processes import NEXTBASKET, memory_mb
from benchmarks.speed.report import SOAK_MEMORY, Row
from benchmarks.speed.service import CHECKED, served, worker

SOAK_SECONDS = 600
_SOAK_SAMPLES = 120
_LEVEL = 1.01


def startup(bench: Bench) -> list[Row]:
    """From the command to the first 200 of /ready, with Redis up. Memory is resident, after GETs at full load."""
    dataset = bench.datasets["tafeng"]
    with served(dataset) as service:
        bench.get_rate(service)()
        memory = memory_mb(service.server.pid)

        def start() -> float:
            with worker(dataset, service.redis_url) as server:
                return server.start_seconds

        ready, helped = bench.in_turn({"ready": start, "help": _help_seconds})
    return [
        Row("start-up to ready", ready, "s"),
        Row("nextbasket --help", helped, "s"),
        Row("memory of a worker", memory, "MB"),
    ]


def soak(bench: Bench) -> list[Row]:
    """Full load: 15 plain GETs in 20, 2 with filters, 2 POSTs and a page of history.

    Memory has levelled off if its median over the last quarter is within 1% of that over the quarter before.
    """
    dataset, seconds = bench.datasets["tafeng"], bench.seconds or SOAK_SECONDS
    with served(dataset) as service, ThreadPoolExecutor(1) as pool:
        visits, calls = draw(dataset.baskets), []
        for number, (visit, ask) in enumerate(
            zip(visits, filtered(visits, pl.read_parquet(dataset.items)), strict=True)
        ):
            others = [get(*ask)] * 2 + [post(visit)] * 2 + [Call(post(visit).path)]
            calls.append(others[number % 20] if number % 20 < len(others) else get(visit.user_id))
        rate, memory = pool.submit(bench.load.rate, service.server, calls, seconds), []
        while not wait([rate], seconds / _SOAK_SAMPLES).done:
            memory.append(memory_mb(service.server.pid))
        service.check([(visit.user_id, {}) for visit in visits[:CHECKED]])
    bench.samples[SOAK_MEMORY], quarter = memory, len(memory) // 4
    last, before = median(memory[-quarter:]), median(memory[-2 * quarter : -quarter])
    return [
        Row(f"mixed soak of {seconds} s", rate.result(), "/s"),
        Row("soak: memory in the last quarter", last, "MB", "the quarter before", before, at_most=_LEVEL),
    ]


def _help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([*NEXTBASKET, "--help"], capture_output=True, check=True)
    return time.perf_counter() - started
