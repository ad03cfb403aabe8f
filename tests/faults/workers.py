"""Reaching each worker of a service. Linux only."""

import os
import signal
from contextlib import ExitStack, contextmanager

from tests.faults.writers import client_of
from tests.redis_servers import wait_until

WORKERS = 2


def started_workers(service):
    """Their process ids, once any that died has been replaced."""
    running = []

    def all_started():
        started = {line["pid"] for line in service.log() if line["message"].endswith("is serving.")}
        running[:] = [pid for pid in service.worker_pids() if pid in started]
        return len(running) == WORKERS

    wait_until(all_started)
    return running


def kill_worker(service, which=0):
    pid = started_workers(service)[which]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pid not in service.worker_pids())


@contextmanager
def one_client_each(service):
    """A worker's client connects while the other worker is stopped, and keeps that connection."""
    with ExitStack() as stack:
        clients = []
        for other in started_workers(service):
            os.kill(other, signal.SIGSTOP)
            try:
                clients.append(stack.enter_context(client_of(service)))
                clients[-1].get("/health").raise_for_status()
            finally:
                os.kill(other, signal.SIGCONT)
        yield clients
