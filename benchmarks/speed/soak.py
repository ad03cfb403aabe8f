"""Half an hour of every kind of call, to see whether a worker's memory levels off."""

import random
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import cycle, takewhile
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import Call, Visit, draw, filtered, forecast, get, post, ruled, search, user_path
from benchmarks.speed.datasets import Dataset
from benchmarks.speed.processes import cpu_seconds, memory_mb
from benchmarks.speed.report import Row
from benchmarks.speed.service import CHECKED, EXPERIMENT, served
from benchmarks.speed.shopify import WEBHOOKS_ON, new_order, order_delivery, product_delivery

SOAK_SECONDS = 1_800
SOAK_MINUTES, SOAK_MEMORY = "minutes", "worker's MB"
_RATE, _TOGETHER = 120, 8  # calls a second, and how many arrive at once
_SAMPLES = 180
_LEVEL = 1.01
_CHANGED_AFTER = 50  # later orders, by when the order itself has landed
_OTHER_READS = ({"k": "auto"}, {"strategy": "hybrid"}, {"due_within_days": 7}, {"at": "2020-01-01"}, {"k": 100})


def soak(bench: Bench) -> list[Row]:
    """Memory has levelled off if its median over the last quarter is within 1% of that over the quarter before."""
    dataset, seconds = bench.datasets["tafeng"], bench.seconds or SOAK_SECONDS
    with ThreadPoolExecutor(1) as pool, served(dataset, WEBHOOKS_ON) as service:
        service.start_experiment()
        minutes, memory = bench.samples[SOAK_MINUTES], bench.samples[SOAK_MEMORY] = [], []
        pid = service.server.pid
        started, cpu_before = time.monotonic(), cpu_seconds(pid)
        calls = takewhile(lambda _: time.monotonic() < started + seconds, _mixed_calls(dataset))
        latencies = pool.submit(bench.load.paced, service.server, calls, _RATE, _TOGETHER)
        while not wait([latencies], seconds / _SAMPLES).done:
            minutes.append((time.monotonic() - started) / 60)
            memory.append(memory_mb(pid))
            print(f"{minutes[-1]:.1f} minutes: {memory[-1]:.1f} MB, {bench.load.failed} calls failed", flush=True)
        busy = (cpu_seconds(pid) - cpu_before) / seconds
        service.check([(visit.user_id, {}) for visit in draw(dataset.baskets, CHECKED)])
    quarter = len(memory) // 4
    last, before = median(memory[-quarter:]), median(memory[-2 * quarter : -quarter])
    return [
        Row(f"soak of {seconds} s", len(latencies.result()), "calls"),
        Row("soak: the worker's load", busy, "cores"),
        Row("soak: memory in the last quarter", last, "MB", "the quarter before", before, at_most=_LEVEL),
    ]


def _mixed_calls(dataset: Dataset) -> Iterator[Call]:
    visits, chance = draw(dataset.baskets), random.Random(0)
    asks = cycle([*filtered(visits, dataset.category_of), *ruled(visits, dataset.category_of)])
    posted, delivered = deque[str](), deque[Call]()

    def place(visit: Visit) -> Call:
        basket_id = f"{chance.getrandbits(64):x}"
        posted.append(user_path(visit.user_id, f"baskets/{basket_id}"))
        return post(visit, basket_id, location=f"store-{chance.randrange(20)}")

    def cancel(visit: Visit) -> Call:
        return Call("DELETE", posted.popleft()) if len(posted) > _CHANGED_AFTER else place(visit)

    def deliver(visit: Visit) -> Call:
        order = new_order(visit)
        delivered.append(order_delivery(order.refunded({visit.items[0]: 1}, seconds=1)))
        return order_delivery(order)

    def refund(visit: Visit) -> Call:
        return delivered.popleft() if len(delivered) > _CHANGED_AFTER else deliver(visit)

    def update_item(visit: Visit) -> Call:
        facts = {"price": chance.randint(1, 99), "available": chance.random() < 0.9, "boost": chance.choice([1, 1, 2])}
        return Call("PUT", "/v1/items", {"items": [{"item_id": visit.items[0], **facts}]})

    percentages = {
        lambda visit: get(visit.user_id): 44,
        lambda visit: get(*next(asks)): 12,
        lambda visit: get(visit.user_id, chance.choice(_OTHER_READS)): 5,
        lambda visit: get(visit.user_id, {"within_days": chance.randint(1, 60)}): 6,
        lambda visit: forecast(visit.user_id): 6,
        lambda visit: get(visit.user_id, {"experiment": EXPERIMENT}): 8,
        lambda visit: Call("GET", user_path(visit.user_id, "baskets")): 3,
        lambda visit: search(visit.items[0][-6:]): 1,
        place: 7,
        cancel: 2,
        deliver: 3,
        refund: 1,
        update_item: 1,
        lambda visit: product_delivery(visit.items[0], chance.randrange(10)): 0.89,
        lambda visit: Call("GET", chance.choice(["/v1/status", "/metrics", "/ready"])): 0.1,
        lambda visit: Call("GET", f"/v1/experiments/{EXPERIMENT}"): 0.01,
    }
    kinds, weights = list(percentages), list(percentages.values())
    for visit in cycle(visits):
        yield chance.choices(kinds, weights)[0](visit)
