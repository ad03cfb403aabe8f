"""Breaks a real service in every way while writers use it, then audits the store."""

import asyncio
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

import pytest

from nextbasket.customers.baskets import to_datetime
from nextbasket.engine import StoreUnavailableError
from nextbasket.engine.clock import now_us
from nextbasket.scoring.query import Query
from nextbasket.store import keys
from tests.deliveries import SECRET
from tests.faults.audit import audit
from tests.faults.batch_writer import BatchWriter
from tests.faults.webhook_writer import WebhookWriter
from tests.faults.workers import WORKERS, kill_worker, one_client_each
from tests.faults.writers import USERS, Writer, assert_retryable, client_of, repeating
from tests.redis_servers import wait_until
from tests.servers import running_service
from tests.stores import opened

FAULTS = ("kill_worker", "flush_scripts", "kill_redis", "compact_logs", "pause_redis", "fill_memory")
WRITES = ("baskets", "amendments", "cancellations", "webhook deliveries")


@dataclass
class Outcome:
    faults: Counter
    traffic: Counter
    damage: dict  # every count is zero if all went well
    slowest_refusal_seconds: float
    slowest_recovery_seconds: float


def run_drill(layout, folder, models_dir, writes=0, writers=4, batch_writers=0, calls_between=20):
    """Runs each fault in turn, and starts another round until so many writes have been acknowledged."""
    with ExitStack() as stack:
        options = "--workers", WORKERS, "--shopify-secret", SECRET, *layout.options
        service = stack.enter_context(running_service(folder, models_dir, *options))
        kinds = [*islice(cycle([Writer, Writer, Writer, WebhookWriter]), writers), *[BatchWriter] * batch_writers]
        crew = [kind(stack.enter_context(client_of(service)), n) for n, kind in enumerate(kinds)]
        drill = _Drill(layout, service, Writer(stack.enter_context(client_of(service, connection="close")), len(crew)))
        faults = Counter()

        def calls():
            raise_failures()
            return sum(writer.counts["calls"] for writer in crew)

        def let_writers_work():
            goal = calls() + calls_between
            wait_until(lambda: calls() >= goal)

        with repeating([writer.step for writer in crew]) as raise_failures:
            while not faults or sum(writer.counts[name] for writer in crew for name in WRITES) < writes:
                for fault in (*FAULTS, *layout.faults):
                    let_writers_work()
                    drill.user_id = USERS[faults.total() % len(USERS)]
                    getattr(drill, fault)()
                    faults[fault] += 1
            let_writers_work()
        astray = drill.workers_astray(models_dir)
        drill.drain()
    crew.append(drill.writer)
    expected = {key: content for writer in crew for key, content in writer.expected.items()}
    with layout.url() as url:
        damage = asyncio.run(audit(url, models_dir, expected)) | {"workers with other counts": astray}
    traffic = sum((writer.counts for writer in crew), Counter())
    return Outcome(faults, traffic, damage, max(drill.refusals), max(drill.recoveries))


class _Drill:
    """Each fault strikes the server that holds `user_id`, and returns once the service has recovered."""

    def __init__(self, layout, service, writer):
        self.layout, self.service, self.writer, self.http = layout, service, writer, writer.http
        self.user_id, self.refusals, self.recoveries = USERS[0], [], []

    @property
    def slot(self):
        return keys.shard_of(self.user_id).slot

    def server(self):
        return self.layout.server(self.slot, self.service)

    def kill_worker(self):
        kill_worker(self.service, self.writer.random.randrange(WORKERS))

    def flush_scripts(self):
        self.server().client.script_flush()

    def compact_logs(self):
        """As an import does when it ends: workers that lag must load the snapshot."""

        async def compact(url):
            async with opened(url, follow=False) as engine:
                await engine.store.ledger.trim(await engine.store.ledger.compact())

        with self.layout.url() as url, suppress(StoreUnavailableError):  # an abandoned one must do no harm either
            asyncio.run(compact(url))

    def kill_redis(self):
        server = self.server()
        server.kill()
        self._outage(server.start)

    def pause_redis(self):
        server = self.server()
        server.pause()
        self._outage(server.resume)

    def fill_memory(self):
        client = self.server().client
        client.config_set("maxmemory", client.info()["used_memory"])
        time.sleep(0.3)  # at the brim, some writes fit and others do not
        client.config_set("maxmemory", 1)
        wait_until(lambda: self.http.get(f"/v1/users/{self.user_id}/recommendations").is_success)
        self._outage(lambda: client.config_set("maxmemory", 0))

    def fail_over(self, stalled=False):
        with ExitStack() as failover:
            failover.enter_context(self.layout.failing_over(self.slot, stalled))
            self._outage(failover.close)

    def fail_over_to_stalled_replica(self):
        self.fail_over(stalled=True)

    def reshard(self):
        for slot in (self.slot, keys.SHOP_SLOT):
            for _ in self.layout.move(slot):
                time.sleep(0.02)

    def workers_astray(self, models_dir):
        """How many workers never come to the best sellers and the totals that a new process loads."""
        query = Query(now_us(), k=100, strategy="popular")

        async def afresh(url):
            async with opened(url, models_dir) as engine:
                answer = await engine.recommend(None, query)
                return await engine.store_info(), {item.item_id: item.score for item in answer.items}

        with self.layout.url() as url:
            totals, scores = asyncio.run(afresh(url))
        question = {"at": to_datetime(query.at_us).isoformat(), "k": query.k, "strategy": query.strategy}

        def agrees(http):
            status, items = http.get("/v1/status").json(), http.get("/v1/recommendations", params=question).json()
            served = {item["item_id"]: item["score"] for item in items.get("items", ())}
            same_totals = (status["users"], status["baskets"]) == (totals.users, totals.baskets)
            return same_totals and served == pytest.approx(scores, rel=1e-5)

        astray = WORKERS
        with one_client_each(self.service) as clients:
            for http in clients:
                with suppress(AssertionError):
                    wait_until(partial(agrees, http))
                    astray -= 1
        return astray

    def drain(self):
        basket = self.writer.basket()
        status, receipt = self.service.post_across_sigterm(f"/v1/users/{self.user_id}/baskets", basket)
        assert status == 201, receipt
        self.writer.note(receipt, basket)
        assert self.service.process.wait(60) == 0

    def _outage(self, end):
        """A call is refused while the outage lasts, and its repeat is stored once after `end`."""
        basket = self.writer.basket()
        try:
            refused = self.http.post(f"/v1/users/{self.user_id}/baskets", json=basket)
            assert_retryable(refused)
            self.refusals.append(refused.elapsed.total_seconds())
            assert [self.http.get(path).status_code for path in ("/ready", "/health")] == [503, 200]
        finally:
            end()
        ended = time.monotonic()
        self.writer.post(self.user_id, basket)
        wait_until(lambda: self.http.get("/ready").is_success)
        self.recoveries.append(time.monotonic() - ended)
