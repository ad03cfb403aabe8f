"""Sends load from the core that the worker does not use, and counts what fails."""

import os
import random
import secrets
import select
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from httptools import HttpResponseParser

from benchmarks.speed.calls import FRESH_ID, Call
from benchmarks.speed.processes import CORES, HOST, LOAD_CORE, BenchmarkError, Server

CONNECTIONS = 16
_SCRIPT = Path(__file__).with_name("replay.lua")
_PACED_CONNECTIONS = 64
_TIMEOUT_SECONDS = 60


@dataclass
class Load:
    requests: int = 0
    failed: int = 0  # an error status, a broken connection or a timeout

    def rate(self, server: Server, calls: Sequence[Call], seconds: int, connections: int = CONNECTIONS) -> float:
        """Answers a second under wrk: a closed loop, in which each connection waits for its answer."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"\x1e".join(call.raw() for call in calls))
            file.flush()
            wrk = f"taskset -c {LOAD_CORE} wrk -t1 -c{connections} -d{seconds} --timeout {_TIMEOUT_SECONDS}".split()
            arguments = [file.name, str(random.randrange(len(calls))), secrets.token_hex(3)]
            command = [*wrk, "-s", str(_SCRIPT), f"http://{HOST}:{server.port}", "--", *arguments]
            done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise BenchmarkError(f"wrk failed: {done.stderr.strip()}")
        requests, failed, microseconds = map(int, done.stdout.splitlines()[-1].split())
        self.requests += requests
        self.failed += failed
        return requests / microseconds * 1e6

    def one_by_one(self, server: Server, calls: Sequence[Call]) -> list[float]:
        """Each call's milliseconds, on one connection."""
        latencies = []
        with _on_load_core(), _Connection(server.port, self) as connection:
            for call in calls:
                raw = _with_fresh_id(call)
                connection.ask(raw, time.perf_counter())
                while (latency := connection.read()) is None:
                    pass
                latencies.append(latency)
        return latencies

    def paced(self, server: Server, calls: Iterable[Call], rate: float, together: int = 1) -> list[float]:
        """Each call's milliseconds in an open loop: calls fall due at this rate, whatever the server does.

        Latency counts from the moment a call was due, so a stall is charged to every call that it holds up.
        wrk cannot do this: it waits for answers, and its delays are whole milliseconds.
        """
        requests, latencies, sent = map(_with_fresh_id, calls), list[float](), 0
        waiting = next(requests, None)
        with _on_load_core(), ExitStack() as stack:
            idle = deque(stack.enter_context(_Connection(server.port, self)) for _ in range(_PACED_CONNECTIONS))
            busy, due = set[_Connection](), time.perf_counter() + 0.1
            while waiting or busy:
                while waiting and idle and due <= time.perf_counter():
                    busy.add(connection := idle.popleft())  # in turn, so that none is closed for idling
                    connection.ask(waiting, due)
                    waiting, sent = next(requests, None), sent + 1
                    due += 0 if sent % together else together / rate
                pause = max(due - time.perf_counter(), 0) if waiting and idle else _TIMEOUT_SECONDS
                readable = select.select(busy, (), (), pause)[0]
                if not readable and pause == _TIMEOUT_SECONDS:
                    raise BenchmarkError("The server stopped answering.")
                for connection in readable:
                    if (latency := connection.read()) is not None:
                        latencies.append(latency)
                        busy.remove(connection)
                        idle.append(connection)
        return latencies


class _Connection(socket.socket):
    """An HTTP client would add more time than some of the answers take."""

    def __init__(self, port: int, load: Load) -> None:
        super().__init__()
        self.settimeout(_TIMEOUT_SECONDS)
        self.connect((HOST, port))
        self._load, self._parser = load, HttpResponseParser(self)
        self._since = 0.0
        self._latency: float | None = None

    def ask(self, raw: bytes, since: float) -> None:
        self._since, self._latency = since, None
        self.sendall(raw)

    def read(self) -> float | None:
        """The milliseconds since `since`, once the answer is whole."""
        if not (data := self.recv(2**16)):
            raise BenchmarkError("The server closed a connection.")
        self._parser.feed_data(data)
        return self._latency

    def on_message_complete(self) -> None:
        self._latency = (time.perf_counter() - self._since) * 1e3
        self._load.requests += 1
        self._load.failed += self._parser.get_status_code() >= 300


def _with_fresh_id(call: Call) -> bytes:
    return call.raw().replace(FRESH_ID.encode(), secrets.token_hex(len(FRESH_ID) // 2).encode())


@contextmanager
def _on_load_core() -> Iterator[None]:
    os.sched_setaffinity(0, {LOAD_CORE})
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)
