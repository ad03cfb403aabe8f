"""Comparisons of requests: beside other servers, other data and each other."""

from contextlib import ExitStack
from functools import partial
from statistics import median, quantiles

import polars as pl

from benchmarks.speed.bench import ROUNDS, Bench, Measure
from benchmarks.speed.calls import Call, Visit, draw, filtered, get, post
from benchmarks.speed.processes import BenchmarkError
from benchmarks.speed.report import Row
from benchmarks.speed.rivals import RIVALS, empty_route
from benchmarks.speed.service import CHECKED, Service, require_same, send, served
from nextbasket.limits import MAX_BATCH_BASKETS

LONG_HISTORY = 5_000  # baskets
_LONG_USER = "long-history"
_SINGLES_A_SECOND = 50  # of a round's length; few, so that POSTs leave the histories about as long as they were


def servers(bench: Bench) -> list[Row]:
    dataset = bench.datasets["tafeng"]
    users = [visit.user_id for visit in draw(dataset.baskets)]
    with served(dataset) as service, empty_route(bench.work) as empty, ExitStack() as stack:
        env = {"NEXTBASKET_REDIS_URL": service.redis_url, "NEXTBASKET_MODELS": str(dataset.models)}
        at_us, ours = service.check([(user_id, {}) for user_id in users[:CHECKED]])
        measures = {"nextbasket": bench.rate(service.server, [get(user_id) for user_id in users])}
        for name, rival in RIVALS.items():
            server = stack.enter_context(rival.start(bench.work, env))
            replies = send(server, [rival.call(user_id, at_us) for user_id in users[:CHECKED]])
            for reply, expected in zip(replies, ours, strict=True):
                require_same(name, rival.answer(reply)["items"], expected["items"])
            measures[name] = bench.rate(server, [rival.call(user_id, None) for user_id in users])
        rate, *theirs, bare = bench.in_turn(measures | {"empty route": bench.rate(empty, [Call("/")])})
    return [
        *(Row("GET", rate, "/s", name, other, at_least=2) for name, other in zip(RIVALS, theirs, strict=True)),
        Row("GET", rate, "/s", "an empty FastAPI route", bare, at_least=0.31),
    ]


def journey(bench: Bench) -> list[Row]:
    with served(bench.datasets["journey"]) as other, served(bench.datasets["tafeng"]) as tafeng:
        rate, base = bench.in_turn({"Journey": bench.get_rate(other), "Ta-Feng": bench.get_rate(tafeng)})
    return [Row("GET on Journey", rate, "/s", "Ta-Feng", base, at_least=0.6)]


def tail(bench: Bench) -> list[Row]:
    """Full load is that of 16 connections. Half of it arrives in an open loop, at a fixed rate: see `Load.paced`."""
    dataset = bench.datasets["tafeng"]
    with served(dataset) as service:
        (full,) = bench.in_turn({"full load": bench.get_rate(service)})
        calls = [get(visit.user_id) for visit in draw(dataset.baskets, int(full / 2 * bench.round_seconds))]
        rounds = [quantiles(bench.load.paced(service.server, calls, full / 2), n=100) for _ in range(ROUNDS)]
    p50, p99 = bench.samples["p50"], bench.samples["p99"] = [cuts[49] for cuts in rounds], [cuts[98] for cuts in rounds]
    return [Row(f"GET p99 at half load ({full / 2:,.0f}/s)", median(p99), "ms", "its p50", median(p50), at_most=3)]


def filters(bench: Bench) -> list[Row]:
    dataset = bench.datasets["tafeng"]
    with served(dataset) as service:
        asked = list(filtered(draw(dataset.baskets), pl.read_parquet(dataset.items)))
        service.check(asked[:CHECKED])
        measure = bench.rate(service.server, [get(*ask) for ask in asked])
        rate, plain = bench.in_turn({"filtered": measure, "plain": bench.get_rate(service)})
    return [Row("GET with filters, cart and explain", rate, "/s", "plain GET", plain, at_least=0.6)]


def posts(bench: Bench) -> list[Row]:
    """GETs go to a store of their own, where the POSTs do not lengthen the histories."""
    dataset = bench.datasets["tafeng"]
    with served(dataset) as written, served(dataset) as read:
        rate, plain = bench.in_turn({"POST": bench.post_rate(written), "GET": bench.get_rate(read)})
        written.check([(visit.user_id, {}) for visit in draw(dataset.baskets)[:CHECKED]])
    return [Row("POST a basket", rate, "/s", "plain GET", plain, at_least=0.3)]


def history(bench: Bench) -> list[Row]:
    """Median latency on one connection. The median user is any of those with the median number of baskets."""
    baskets, count = bench.datasets["tafeng"].baskets, _SINGLES_A_SECOND * bench.round_seconds
    usual = baskets["user_id"].value_counts()["count"].quantile(0.5, "nearest")
    visits = draw(baskets.filter(pl.len().over("user_id") == usual), count)
    long_visits = [Visit(_LONG_USER, visit.items) for visit in visits]
    with served(bench.datasets["tafeng"]) as service:
        _add_long_user(service, baskets)

        def latency(calls: list[Call]) -> float:
            return median(bench.load.one_by_one(service.server, calls))

        contenders, rows = {"long": long_visits, "median": visits}, []
        for method in ("GET", "POST"):
            measures: dict[str, Measure] = {}
            for name, each in contenders.items():
                measure = partial(latency, [get(v.user_id) if method == "GET" else post(v) for v in each])
                measures[f"{method} {name}"] = measure if method == "GET" else bench.storing(service, measure)
            long, short = bench.in_turn(measures)
            what = f"{method} for a user with {LONG_HISTORY:,} baskets"
            rows.append(Row(what, long, "ms", "the median user", short, at_most=2))
            service.check([(_LONG_USER, {}), (visits[0].user_id, {})])
    return rows


def _add_long_user(service: Service, baskets: pl.DataFrame) -> None:
    """Everyone's baskets at random, with their own times: far more different items than a real customer has."""
    drawn = baskets.sample(LONG_HISTORY, with_replacement=True, seed=0).sort("timestamp").select("timestamp", "item_id")
    bodies = [
        {"user_id": _LONG_USER, "basket_id": f"{number:05}", "timestamp": time.isoformat(), "items": items}
        for number, (time, items) in enumerate(drawn.rows())
    ]
    batches = (bodies[start : start + MAX_BATCH_BASKETS] for start in range(0, LONG_HISTORY, MAX_BATCH_BASKETS))
    replies = send(service.server, [Call("/v1/baskets", {"baskets": batch}) for batch in batches])
    if any(result["outcome"] != "stored" for reply in replies for result in reply["results"]):
        raise BenchmarkError("Some of the long history was not stored.")
