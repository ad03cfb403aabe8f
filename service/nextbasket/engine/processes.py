"""Other cores, for the model's work in a large import or export, and for the nightly retrain.

Each process has a socket of its own, which ends with it. ProcessPoolExecutor shares one pipe, and waits for ever
if a process is killed while it sends a result.
"""

import asyncio
import gc
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from nextbasket.errors import NextbasketError

Result = TypeVar("Result")
_PARENT_CHECK_SECONDS = 0.5


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores - 1


class Process:
    """Runs jobs in the order given, while the next ones travel."""

    def __init__(self, connection: Connection, sender: ThreadPoolExecutor, receiver: ThreadPoolExecutor) -> None:
        self._connection, self._sender, self._receiver = connection, sender, receiver

    async def run(self, job: Callable[..., Result], *arguments: Any) -> Result:
        self._sender.submit(self._connection.send_bytes, pickle.dumps((job, arguments)))
        # Shielded, since a reply that nobody read would pass for that of the next job.
        reply = await asyncio.shield(asyncio.wrap_future(self._receiver.submit(self._reply)))
        if isinstance(reply, NextbasketError):
            raise reply
        return cast(Result, reply)

    def _reply(self) -> object:
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            return NextbasketError("A process ended early, perhaps for lack of memory; run the command again.")


@contextmanager
def other_process() -> Iterator[Process]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve{os.getpid(), *gc.get_threshold()}"]
    with ExitStack() as stack:
        ours, theirs = socket.socketpair()
        connection = stack.enter_context(Connection(ours.detach()))
        sender, receiver = (stack.enter_context(ThreadPoolExecutor(1)) for _ in range(2))
        with theirs:  # in a group of its own, Ctrl-C does not reach it
            process = stack.enter_context(subprocess.Popen(command, stdin=theirs.fileno(), process_group=0))
        stack.callback(process.kill)
        yield Process(connection, sender, receiver)


def _end_with(parent_pid: int) -> None:
    """A long job, such as a training, must not go on after its command was killed."""
    while os.getppid() == parent_pid:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(1)


def _serve(parent_pid: int, *collection_thresholds: int) -> None:
    threading.Thread(target=_end_with, args=(parent_pid,), daemon=True).start()
    gc.set_threshold(*collection_thresholds)
    connection = Connection(sys.stdin.fileno())
    try:
        while True:
            job, arguments = connection.recv()
            try:
                connection.send(job(*arguments))
            except NextbasketError as error:
                connection.send(NextbasketError(str(error)))  # not every kind can be unpickled
    except (EOFError, OSError):  # the parent has gone
        os._exit(1)
