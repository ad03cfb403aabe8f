"""Starts, pins, measures and stops the benchmark's processes."""

import os
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

HOST = "127.0.0.1"
NEXTBASKET = (sys.executable, "-m", "nextbasket")
CORES = sorted(os.sched_getaffinity(0))
WORKER_CORE, LOAD_CORE = CORES[0], CORES[-1]  # Redis shares the load's
_ROOT = Path(__file__).parents[2]
_START_SECONDS = 300

Command = Sequence[object]  # each word is taken as its text


class BenchmarkError(Exception):
    """A process failed, or an answer was wrong."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    start_seconds: float


def memory_mb(pid: int) -> float:
    """Resident memory of a process and its descendants."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total / 1e6


def cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def run(command: Command, log: Path, beside: Sequence[int] = ()) -> Cost:
    """Runs a command on all cores, as a user would. The pids `beside` it count in its memory and CPU time."""

    def cpu_so_far() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime + sum(map(cpu_seconds, beside))

    started, cpu_before, peak = time.perf_counter(), cpu_so_far(), 0.0
    with _started(command, log, {}) as process:
        while process.poll() is None:
            peak = max(peak, sum(map(memory_mb, (process.pid, *beside))))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - started
    if process.returncode:
        raise BenchmarkError(f"{log.stem} ended with status {process.returncode}; see {log}.")
    return Cost(seconds, cpu_so_far() - cpu_before, peak)


@contextmanager
def serving(command: Command, port: int, ready_path: str, log: Path, env: Mapping[str, str]) -> Iterator[Server]:
    """Runs a server on the worker's core, and yields once `ready_path` answers 200."""
    with httpx.Client(trust_env=False) as client:
        started = time.perf_counter()
        with _started(["taskset", "-c", WORKER_CORE, *command], log, env) as process:
            while not _answers(client, f"http://{HOST}:{port}{ready_path}"):
                if process.poll() is not None or time.perf_counter() > started + _START_SECONDS:
                    raise BenchmarkError(f"{log.stem} did not become ready; see {log}.")
                time.sleep(0.02)
            yield Server(port, process.pid, time.perf_counter() - started)


def _answers(client: httpx.Client, url: str) -> bool:
    try:
        return client.get(url).is_success
    except httpx.TransportError:
        return False


@contextmanager
def _started(command: Command, log: Path, env: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    """The caller's NEXTBASKET_* variables are left out, so that settings are the defaults."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEXTBASKET_")}
    paths = {"PYTHONPATH": os.pathsep.join(map(str, (_ROOT, _ROOT / "service", _ROOT / "training")))}
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    with log.open("a") as output:  # two workers may share it
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, cwd=log.parent, env={**inherited, **paths, **env}
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
