"""What a running embedded server needs: no writes while its disk is full, and deleted customers out of its files."""

import logging
import math
import time
from typing import Any

import redis

from nextbasket.store.embedded.server import WRITE_STOP, Server

log = logging.getLogger(__name__)

# Rewrites are spaced so that they take a small share of the time, however many customers are deleted.
_PAUSE_SECONDS, _PAUSE_PER_REWRITE_SECOND = 2, 20
_AFTER_FAILURE_SECONDS = 60
_FINISH_SECONDS = 20


class Upkeep:
    """Every command that uses the server runs one, so what they need to agree on is kept in the server."""

    def __init__(self, server: Server) -> None:
        self._server, self._files = server, server.files
        self._tried_at = -math.inf
        self._had_room = True

    def step(self) -> None:
        with self._server.client() as client:
            info = _info(client)
            self._stop_or_allow_writes(client, stopped="min_slaves_good_slaves" in info)
            pause = _PAUSE_SECONDS + _PAUSE_PER_REWRITE_SECOND * max(info["aof_last_rewrite_time_sec"], 0)
            if _rewrite_failed(info) or not self._had_room:
                pause += _AFTER_FAILURE_SECONDS
            if _holds_deleted(info) and not _rewriting(info) and time.monotonic() > self._tried_at + pause:
                self._rewrite(client, info)

    def finish(self) -> None:
        """Before the server stops. What takes too long is left to its next start."""
        deadline, tried = time.monotonic() + _FINISH_SECONDS, False
        with self._server.client() as client:
            while time.monotonic() < deadline:
                if _rewriting(info := _info(client)):
                    time.sleep(0.01)
                elif not _holds_deleted(info):
                    self._files.purged_flag.touch()
                    return
                elif tried:
                    return
                else:
                    self._rewrite(client, info)
                    tried = True

    def _stop_or_allow_writes(self, client: redis.Redis, stopped: bool) -> None:
        if not stopped and self._files.spare_bytes() <= 0:
            client.config_set(WRITE_STOP, 1)
            log.error("%s", self._files.full_error())
        elif stopped and self._files.take_more():
            client.config_set(WRITE_STOP, 0)
            log.warning("The disk that holds %s has room again.", self._files.folder)

    def _rewrite(self, client: redis.Redis, info: dict[str, Any]) -> None:
        """The new file holds only what exists now, and replaces the one that recorded every write."""
        self._tried_at = time.monotonic()
        self._had_room = self._files.spare_bytes() > min(info["aof_current_size"], info["used_memory"])
        if self._had_room:
            together = client.pipeline(transaction=True)  # so that no deletion falls between the two
            together.bgrewriteaof()
            together.config_resetstat()
            together.execute()
        else:
            log.warning("The disk lacks room to rewrite %s without its forgotten customers.", self._files.folder)


def _info(client: redis.Redis) -> dict[str, Any]:
    info: dict[str, Any] = client.info("persistence", "memory", "replication", "commandstats")
    return info


def _holds_deleted(info: dict[str, Any]) -> bool:
    """The store uses DEL only to erase a customer, and each rewrite resets the count of its calls."""
    return "cmdstat_del" in info or _rewrite_failed(info)


def _rewrite_failed(info: dict[str, Any]) -> bool:
    return bool(info["aof_last_bgrewrite_status"] != "ok")


def _rewriting(info: dict[str, Any]) -> bool:
    return bool(info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"])
