"""How soon a worker is ready, and how much memory it takes: on Ta-Feng, and with a catalogue of 500,000 items."""

import random
import string
import subprocess
import time
from collections.abc import Iterator

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import Call, search
from benchmarks.speed.processes import NEXTBASKET, BenchmarkError, memory_mb
from benchmarks.speed.report import Row
from benchmarks.speed.service import Service, send, served, worker
from nextbasket.limits import MAX_BATCH_ITEMS

LARGE_CATALOGUE = 500_000
_LETTERS = random.Random(0)
_WORDS = ["".join(_LETTERS.choices(string.ascii_lowercase, k=_LETTERS.randint(3, 9))) for _ in range(5_000)]
_SEARCHES = (_WORDS[0], f"{_WORDS[1]} {_WORDS[2]}", "SKU-0412345", "category 17", "e", "nothing has these words")


def startup(bench: Bench) -> list[Row]:
    """From the command to the first 200 of /ready, with Redis up. Memory is resident, after GETs at full load."""
    with served(bench.datasets["tafeng"]) as service:
        bench.get_rate(service)()
        memory = memory_mb(service.server.pid)
        ready, helped = bench.in_turn({"ready": lambda: _start_seconds(service), "help": _help_seconds})
    return [
        Row("start-up to ready", ready, "s"),
        Row("nextbasket --help", helped, "s"),
        Row("memory of a worker", memory, "MB"),
    ]


def large_catalogue(bench: Bench) -> list[Row]:
    """Invented items beside Ta-Feng's own. Memory is that of a new worker, after searches and GETs at full load."""
    dataset, what = bench.datasets["tafeng"], f"{LARGE_CATALOGUE:,} items"
    with dataset.store() as url:
        with worker(dataset, url) as first:
            filling = sum(bench.load.one_by_one(first, list(_catalogue_batches()))) / 1e3
        with worker(dataset, url) as server:
            service = Service(dataset, url, server)
            first_search = bench.latency(server, [search(_SEARCHES[-1])])
            slowest_search = max(bench.latency(server, [search(words)] * 5) for words in _SEARCHES)
            if len(send(server, [search("SKU-0412345")])[0]["items"]) != 1:
                raise BenchmarkError("The search did not find an item by its id.")
            ready, rate = bench.in_turn({"ready": lambda: _start_seconds(service), "GET": bench.get_rate(service)})
            memory = memory_mb(server.pid)
    return [
        Row(f"{what}: storing them through PUT", filling, "s"),
        Row(f"{what}: memory of a worker", memory, "MB", at_most=420),
        Row(f"{what}: start-up to ready", ready, "s", at_most=3.7),
        Row(f"{what}: a worker's first search", first_search, "ms"),
        Row(f"{what}: the slowest of {len(_SEARCHES)} later searches", slowest_search, "ms", at_most=20),
        Row(f"{what}: GET", rate, "/s"),
    ]


def _catalogue_batches() -> Iterator[Call]:
    chance = random.Random(0)
    for start in range(0, LARGE_CATALOGUE, MAX_BATCH_ITEMS):
        items = [
            {
                "item_id": f"SKU-{number:07}",
                "name": " ".join(chance.choices(_WORDS, k=4)).title(),
                "category": f"Category {chance.randrange(2_000)}",
                "price": chance.randrange(100, 10_000) / 100,
            }
            for number in range(start, start + MAX_BATCH_ITEMS)
        ]
        yield Call("PUT", "/v1/items", {"items": items})


def _start_seconds(service: Service) -> float:
    with worker(service.dataset, service.redis_url) as server:
        return server.start_seconds


def _help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([*NEXTBASKET, "--help"], capture_output=True, check=True)
    return time.perf_counter() - started
