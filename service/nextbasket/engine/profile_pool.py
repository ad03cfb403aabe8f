"""Runs the network for a large import in other processes, since it is most of the work."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from nextbasket.core.profile import Profile
from nextbasket.core.statistics import Statistics
from nextbasket.model.bundle import Bundle
from nextbasket.model.encoder import Encoder

_WORTH_STARTING_USERS = 4_000
_MAX_PROCESSES = 2  # more would wait for the one that folds


def useful_processes(users: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MAX_PROCESSES) if users >= _WORTH_STARTING_USERS else 0


class ProfilePool(ProcessPoolExecutor):
    def __init__(self, bundle_folder: Path, processes: int) -> None:
        super().__init__(processes, multiprocessing.get_context("spawn"), _start)
        self._folder = bundle_folder

    async def profiles(self, statistics: Sequence[Statistics]) -> list[Profile]:
        return await asyncio.wrap_future(self.submit(_profiles, self._folder, statistics))


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _encoder(folder: Path) -> Encoder:
    bundle = Bundle.load(folder)
    return Encoder(bundle.network, bundle.tag)


def _profiles(folder: Path, statistics: Sequence[Statistics]) -> list[Profile]:
    return _encoder(folder).profiles(statistics)
