"""GETs beside other servers, each of which runs at its best setting for each load."""

import json
from collections.abc import Sequence
from contextlib import ExitStack

from benchmarks.speed.bench import Bench
from benchmarks.speed.calls import Call, draw, get
from benchmarks.speed.processes import Server
from benchmarks.speed.report import Row
from benchmarks.speed.rivals import RIVALS, Batching, Rival, empty_route
from benchmarks.speed.service import CHECKED, require_same, send, served

LOADS = (1, 4, 16, 64)  # connections
OURS, EMPTY_ROUTE = "nextbasket", "an empty FastAPI route"
_TARGETS = {(16, "MLServer"): 2.5, (16, "BentoML"): 2.5, (16, EMPTY_ROUTE): 0.5, (1, EMPTY_ROUTE): 0.3}


def sample_name(contender: str, connections: int) -> str:
    return f"{contender}, connections={connections}"


def servers(bench: Bench) -> list[Row]:
    dataset, rows = bench.datasets["tafeng"], []
    users = [visit.user_id for visit in draw(dataset.baskets)]
    with served(dataset) as service, empty_route(bench.work) as empty, ExitStack() as stack:
        env = {"NEXTBASKET_REDIS_URL": service.redis_url, "NEXTBASKET_MODELS": str(dataset.models)}
        running = {name: stack.enter_context(rival.start(bench.work, env)) for name, rival in RIVALS.items()}
        at_us, ours = service.check([(user_id, {}) for user_id in users[:CHECKED]])
        for connections in LOADS:
            measures = {OURS: bench.rate(service.server, list(map(get, users)), connections)}
            labels = {EMPTY_ROUTE: EMPTY_ROUTE}
            for name, rival in RIVALS.items():
                best = _best_setting(bench, name, running[name], users, connections)
                _require_our_answers(name, rival, running[name], best, at_us, ours)
                measures[name] = bench.rate(running[name], [rival.call(best, each) for each in users], connections)
                labels[name] = f"{name}, {best}"
            measures[EMPTY_ROUTE] = bench.rate(empty, [Call("GET", "/")], connections)
            rates = bench.in_turn({sample_name(name, connections): each for name, each in measures.items()})
            theirs = dict(zip(measures, rates, strict=True))
            what, rate = sample_name("GET", connections), theirs.pop(OURS)
            for name, other in theirs.items():
                rows.append(Row(what, rate, "/s", labels[name], other, _TARGETS.get((connections, name))))
    return rows


def _best_setting(bench: Bench, name: str, server: Server, users: Sequence[str], connections: int) -> Batching:
    """Tries no batching, and each batch from an eighth of the connections to all of them. A larger one never fills."""
    rival, rates = RIVALS[name], {}
    for batching in rival.settings:
        if batching.size == 1 or connections / 8 <= batching.size <= connections:
            measure = bench.rate(server, [rival.call(batching, each) for each in users], connections, seconds=1)
            rates[batching] = measure()
            bench.samples[f"trial of {sample_name(name, connections)}, {batching}"] = [rates[batching]]
    return max(rates, key=rates.__getitem__)


def _require_our_answers(
    name: str, rival: Rival, server: Server, batching: Batching, at_us: int, ours: Sequence[dict]
) -> None:
    """The calls are sent side by side, so that they fall into batches."""
    calls = [rival.call(batching, f"{answer['user_id']} {at_us}") for answer in ours]
    for reply, expected in zip(send(server, calls, threads=batching.size), ours, strict=True):
        require_same(name, json.loads(rival.answer(reply))["items"], expected["items"])
