"""A customer with 50,000 baskets, such as a till's walk-in account, beside the median customer."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

import polars as pl

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import Call, Visit, draw, get, post, user_path
from benchmarks.speed.processes import BenchmarkError
from benchmarks.speed.report import Row
from benchmarks.speed.service import Service, send, served
from nextbasket.limits import MAX_BATCH_BASKETS

LONG_HISTORY = 50_000  # baskets
_LONG_USER = "long-history"
_CALLS = 30  # a round


def long_history(bench: Bench) -> list[Row]:
    """The median customer is any of those with the median number of baskets."""
    dataset, rows = bench.datasets["tafeng"], []
    usual = dataset.baskets["user_id"].value_counts()["count"].quantile(0.5, "nearest")
    visits = draw(dataset.baskets.filter(pl.len().over("user_id") == usual), _CALLS)
    long_visits = [Visit(_LONG_USER, visit.items) for visit in visits]
    kinds: dict[str, Callable[[Visit], list[Call]]] = {
        "GET": lambda visit: [get(visit.user_id)],
        "GET with explain": lambda visit: [get(visit.user_id, {"explain": True})],
        "POST": lambda visit: [post(visit)],
        "a POST and then an earlier one": _out_of_order,
    }
    with served(dataset) as service:
        _add_long_user(service)

        def latency(calls_of: Callable[[Visit], list[Call]], each: list[Visit]) -> float:
            return sum(bench.load.one_by_one(service.server, [c for v in each for c in calls_of(v)])) / len(each)

        for kind, calls_of in kinds.items():
            measures = {f"{kind}, long": long_visits, f"{kind}, median": visits}
            long, short = bench.in_turn({name: partial(latency, calls_of, each) for name, each in measures.items()})
            rows.append(Row(f"{LONG_HISTORY:,} baskets: {kind}", long, "ms", "the median customer", short))
        cancelled = bench.latency(service.server, [Call("DELETE", user_path(_LONG_USER, "baskets/100"))])
        service.check([(_LONG_USER, {}), (visits[0].user_id, {})])
    return [*rows, Row(f"{LONG_HISTORY:,} baskets: cancelling the hundredth", cancelled / 1e3, "s")]


def _out_of_order(visit: Visit) -> list[Call]:
    now = datetime.now(UTC)
    return [post(visit, timestamp=moment.isoformat()) for moment in (now, now - timedelta(microseconds=1))]


def _add_long_user(service: Service) -> None:
    """Everyone's baskets at random, with their own times: far more different items than a real customer has."""
    drawn = service.dataset.baskets.sample(LONG_HISTORY, seed=0).sort("timestamp").select("timestamp", "item_id")
    bodies = [
        {"user_id": _LONG_USER, "basket_id": str(number), "timestamp": _apart(time, number), "items": items}
        for number, (time, items) in enumerate(drawn.rows(), 1)
    ]
    batches = (bodies[start : start + MAX_BATCH_BASKETS] for start in range(0, LONG_HISTORY, MAX_BATCH_BASKETS))
    replies = send(service.server, [Call("POST", "/v1/baskets", {"baskets": batch}) for batch in batches])
    if any(result["outcome"] != "stored" for reply in replies for result in reply["results"]):
        raise BenchmarkError("Some of the long history was not stored.")


def _apart(day: datetime, number: int) -> str:
    """Ta-Feng has dates alone."""
    return (day + timedelta(seconds=number)).isoformat()
