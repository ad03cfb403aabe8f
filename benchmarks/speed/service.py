"""The service under test, and the checks that its answers are right."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx
import msgspec

from benchmarks.speed.calls import KEY, Ask, Call, get
from benchmarks.speed.datasets import Dataset
from benchmarks.speed.peers.job import Job
from benchmarks.speed.processes import HOST, NEXTBASKET, BenchmarkError, Server, free_port, serving
from nextbasket.api.inputs.recommendations import RecommendationParameters
from nextbasket.client import Arm, Client
from nextbasket.customers.baskets import to_datetime
from nextbasket.customers.fold import advance
from nextbasket.customers.statistics import NO_STATISTICS
from nextbasket.engine.clock import now_us
from nextbasket.scoring.request import Request

EXPERIMENT = "trial"
CHECKED = 50  # answers in a sample
_SCORE_TOLERANCE = 1e-4  # a batch rounds otherwise than a single request


@dataclass(frozen=True)
class Service:
    dataset: Dataset
    redis_url: str
    server: Server

    def client(self) -> Client:
        return Client(f"http://{HOST}:{self.server.port}", KEY, timeout_seconds=600, retries=0)

    def start_experiment(self) -> None:
        """Both arms are scored: one that is held out would flatter the figures."""
        with self.client() as client:
            client.start_experiment(EXPERIMENT, [Arm("control", 0.5), Arm("capped", 0.5, max_per_group=1)])

    def check(self, asked: Sequence[Ask]) -> tuple[int, list[Any]]:
        """Compares answers over HTTP with `expected`. Returns the time that they are for, and the answers."""
        at_us = now_us()
        timed = [(user_id, parameters | {"at": to_datetime(at_us).isoformat()}) for user_id, parameters in asked]
        answers = send(self.server, [get(*ask) for ask in timed])
        for answer, expected in zip(answers, self.expected(timed), strict=True):
            if (answer["strategy"], answer["source"]) != ("learned", "personal"):
                raise BenchmarkError(f"The answer is not the learned model's for a known user: {answer}")
            require_same("The service", answer["items"], expected["items"])
        return at_us, answers

    def expected(self, asked: Sequence[Ask]) -> list[Any]:
        """The recommender's answers in this process, one at a time, from histories and not from stored profiles."""

        async def answers() -> list[Any]:
            job, found = await Job.open(self.redis_url, self.dataset.models), []
            records = await job.store.users.read_whole(user_id for user_id, _ in asked)
            await job.store.close()
            for record, (user_id, parameters) in zip(records, asked, strict=True):
                (profile,) = job.recommender.profiles([advance(NO_STATISTICS, record.history())])
                query = RecommendationParameters.model_validate(parameters).query()
                found += job.recommender.recommend([Request(user_id, query, *profile)])
            return [msgspec.to_builtins(answer) for answer in found]

        return asyncio.run(answers())

    def stored_baskets(self) -> int:
        return int(send(self.server, [Call("GET", "/v1/status")])[0]["baskets"])


@contextmanager
def served(dataset: Dataset, env: Mapping[str, str] = {}) -> Iterator[Service]:
    with dataset.store() as url, worker(dataset, url, env) as server:
        yield Service(dataset, url, server)


@contextmanager
def worker(dataset: Dataset, redis_url: str, env: Mapping[str, str] = {}) -> Iterator[Server]:
    port = free_port()
    command = [*NEXTBASKET, "serve", "--models", dataset.models, "--redis-url", redis_url, "--port", port]
    with serving(command, port, "/ready", dataset.folder / "serve.log", {"NEXTBASKET_API_KEY": KEY, **env}) as server:
        yield server


def send(server: Server, calls: Sequence[Call], threads: int = 1) -> list[Any]:
    """Each call's answer as JSON."""
    url, headers = f"http://{HOST}:{server.port}", {"Authorization": f"Bearer {KEY}"}

    def answer(call: Call) -> Any:
        response = client.request(call.method, call.path, json=call.body)
        if not response.is_success:
            raise BenchmarkError(f"{call.path} gave {response.status_code}: {response.text}")
        return response.json()

    with (
        httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client,
        ThreadPoolExecutor(threads) as pool,
    ):
        return list(pool.map(answer, calls))


def require_same(who: str, items: list[Any], expected: list[Any]) -> None:
    """The same score at each rank, and for each item. Only items that tie may change places, or fall off the end."""
    scores = {item["item_id"]: item["score"] for item in expected}
    if len(items) != len(expected) or any(
        abs(item["score"] - score) > _SCORE_TOLERANCE
        for item, other in zip(items, expected, strict=True)
        for score in (other["score"], scores.get(item["item_id"], expected[-1]["score"]))
    ):
        raise BenchmarkError(f"{who} answered {items}, and the recommender {expected}.")
