"""Each kind of request beside a plain GET: under load, and alone over HTTP and through the client."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median, quantiles
from typing import Any

from benchmarks.speed.bench import ROUNDS, Bench
from benchmarks.speed.calls import Ask, Call, Visit, draw, filtered, forecast, get, post, ruled
from benchmarks.speed.datasets import Dataset, Name
from benchmarks.speed.report import Row
from benchmarks.speed.service import CHECKED, EXPERIMENT, served
from benchmarks.speed.shopify import WEBHOOKS_ON, new_order, order_delivery

_PLAIN, _EXPOSED = "GET", "GET in an experiment"
_SINGLES = 100  # calls a round on one connection; few, so that writes leave the histories about as long as they were
_EXPOSED_USERS = 2_000
_MOST_DELIVERIES_A_SECOND = 3_000  # each is signed, so wrk cannot give it a new id


def under_load(bench: Bench) -> list[Row]:
    """Writes go to stores of their own, so that they do not lengthen the histories that the GETs read."""
    dataset = bench.datasets["tafeng"]
    visits = draw(dataset.baskets)
    with served(dataset) as read, served(dataset) as posted, served(dataset, WEBHOOKS_ON) as delivered:
        read.start_experiment()
        asks = _asks(dataset, visits)
        bench.load.one_by_one(read.server, [get(*ask) for ask in asks[_EXPOSED]])
        for kind in asks.keys() - {_EXPOSED}:
            read.check(asks[kind][:CHECKED])

        def deliveries() -> float:
            calls = _deliveries(visits[: _MOST_DELIVERIES_A_SECOND * bench.round_seconds])
            return bench.load.rate(delivered.server, calls, bench.round_seconds)

        measures = {kind: bench.rate(read.server, [get(*ask) for ask in each]) for kind, each in asks.items()} | {
            "a forecast": bench.rate(read.server, [forecast(visit.user_id) for visit in visits]),
            "POST": bench.storing(posted, bench.rate(posted.server, list(map(post, visits)))),
            "a webhook": bench.storing(delivered, deliveries),
        }
        rates = dict(zip(measures, bench.in_turn(measures), strict=True))
        posted.check(asks[_PLAIN][:CHECKED])
    plain = rates.pop(_PLAIN)
    return [Row(kind, rate, "/s", _PLAIN, plain, 0.35 if kind == "POST" else None) for kind, rate in rates.items()]


def alone(bench: Bench, name: Name) -> list[Row]:
    dataset = bench.datasets[name]
    visits = draw(dataset.baskets, _SINGLES)
    with served(dataset, WEBHOOKS_ON) as service, service.client() as client:
        service.start_experiment()
        latency, asks = partial(bench.latency, service.server), _asks(dataset, visits)

        def compare(kind: str, calls: list[Call], in_client: Callable[[Any], object], arguments: Sequence[Any]) -> Row:
            through_client = partial(_client_latency, in_client, arguments)
            http, python = bench.in_turn({kind: partial(latency, calls), f"{kind}, client": through_client})
            return Row(f"{name}: {kind} through the client", python, "ms", "over HTTP", http)

        rows = [
            compare(kind, [get(*ask) for ask in each], lambda ask: client.recommend(ask[0], **ask[1]), each)
            for kind, each in asks.items()
        ]
        users = [visit.user_id for visit in visits]
        rows.append(compare("a forecast", list(map(forecast, users)), client.forecast, users))

        def add_basket(visit: Visit) -> None:
            client.add_basket(visit.user_id, visit.items, basket_id=str(time.time_ns()))

        rows.append(compare("POST", list(map(post, visits)), add_basket, visits))
        (delivery,) = bench.in_turn({"a webhook": bench.storing(service, lambda: latency(_deliveries(visits)))})
        service.check(asks[_PLAIN][:CHECKED])
    return [*rows, Row(f"{name}: a webhook", delivery, "ms")]


def other_shop(bench: Bench, name: Name) -> list[Row]:
    with served(bench.datasets[name]) as other, served(bench.datasets["tafeng"]) as tafeng:
        rate, base = bench.in_turn({name: bench.get_rate(other), "tafeng": bench.get_rate(tafeng)})
    return [Row(f"{name}: GET", rate, "/s", "Ta-Feng", base, at_least=0.6)]


def tail(bench: Bench) -> list[Row]:
    """Full load is that of 16 connections. Half of it arrives in an open loop, at a fixed rate: see `Load.paced`."""
    dataset = bench.datasets["tafeng"]
    with served(dataset) as service:
        (full,) = bench.in_turn({"full load": bench.get_rate(service)})
        calls = [get(visit.user_id) for visit in draw(dataset.baskets, int(full / 2 * bench.round_seconds))]
        rounds = [quantiles(bench.load.paced(service.server, calls, full / 2), n=100) for _ in range(ROUNDS)]
    p50, p99 = bench.samples["p50"], bench.samples["p99"] = [cuts[49] for cuts in rounds], [cuts[98] for cuts in rounds]
    return [Row(f"GET p99 at half load ({full / 2:,.0f}/s)", median(p99), "ms", "its p50", median(p50), at_most=3)]


def _asks(dataset: Dataset, visits: list[Visit]) -> dict[str, list[Ask]]:
    users = [visit.user_id for visit in visits]
    return {
        _PLAIN: [(user_id, {}) for user_id in users],
        "GET with filters, cart and explain": list(filtered(visits, dataset.category_of)),
        "GET with rules": list(ruled(visits, dataset.category_of)),
        "GET with within_days": [(user_id, {"within_days": 7}) for user_id in users],
        _EXPOSED: [(user_id, {"experiment": EXPERIMENT}) for user_id in users[:_EXPOSED_USERS]],
    }


def _deliveries(visits: list[Visit]) -> list[Call]:
    return [order_delivery(new_order(visit)) for visit in visits]


def _client_latency(call: Callable[[Any], object], arguments: Sequence[Any]) -> float:
    milliseconds = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        milliseconds.append((time.perf_counter() - started) * 1e3)
    return median(milliseconds)
