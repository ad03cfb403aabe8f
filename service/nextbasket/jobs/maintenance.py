"""A night's upkeep: one run at a time for a store, in independent steps that are safe to kill and to repeat."""

import asyncio
import logging
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.errors import NextbasketError
from nextbasket.jobs.backups import write_backup
from nextbasket.store.errors import StoreUnavailableError
from nextbasket.store.maintenance import Maintenance

log = logging.getLogger(__name__)

Step = Callable[[], Awaitable[None]]

_RENEW_SECONDS = 2
_ABANDONED_SECONDS = 3_600
_BACKUP_NAME = "nextbasket-%Y%m%d-%H%M%S.jsonl.gz"  # in UTC, so that names sort as times do
_BACKUP_PATTERN = f"nextbasket-{'[0-9]' * 8}-{'[0-9]' * 6}.jsonl.gz"


async def run_steps(
    maintenance: Maintenance, steps: Mapping[str, Step], on_failure: Callable[[str, str], None]
) -> dict[str, str] | None:
    """Returns why each failed step failed, or None if another run is under way, here or on another host."""
    token, failures = secrets.token_hex(8), {}
    if not await _take_lease(maintenance, token):
        return None

    async def run_all() -> None:
        for name, step in steps.items():
            try:
                await step()
            except Exception as error:
                failures[name] = _reason(error)
                on_failure(name, failures[name])

    working, renewing = asyncio.create_task(run_all()), asyncio.create_task(_keep_lease(maintenance, token))
    try:
        done, _ = await asyncio.wait([working, renewing], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        renewing.cancel()
        await asyncio.wait([working, renewing])
    if working not in done:
        raise NextbasketError("This run stalled, and another `nextbasket maintain` took over.")
    await maintenance.finish(token, failures)
    return failures


async def rotate_backups(engine: Engine, folder: Path, keep: int, progress: Progress) -> tuple[Path, int]:
    """Writes a backup, and only then deletes the oldest. Returns its path, and the number of customers in it."""
    if not await engine.store.users.count():  # its backups would push out those worth having
        raise NextbasketError("The store holds no customer, so no backup was made and none was deleted.")
    folder.mkdir(parents=True, exist_ok=True)
    remove_abandoned(folder, ".nextbasket-*")
    path = folder / datetime.now(UTC).strftime(_BACKUP_NAME)
    users = await write_backup(engine, path, progress)
    earlier = sorted(set(folder.glob(_BACKUP_PATTERN)) - {path}, reverse=True)
    for old in earlier[keep - 1 :]:
        old.unlink(missing_ok=True)
    return path, users


def remove_abandoned(folder: Path, pattern: str) -> None:
    """Removes the scratch folders of killed commands."""
    for scratch in folder.glob(pattern):
        with suppress(FileNotFoundError):  # its command has just ended
            changed = max(path.stat().st_mtime for path in (scratch, *scratch.rglob("*")))
            if scratch.is_dir() and time.time() > changed + _ABANDONED_SECONDS:
                shutil.rmtree(scratch)


async def _take_lease(maintenance: Maintenance, token: str) -> bool:
    """Where another run has it, waits to see whether that one renews it or was killed."""
    first = renewed = await maintenance.take_lease(token)
    while renewed and renewed == first:
        await asyncio.sleep(_RENEW_SECONDS / 4)
        renewed = await maintenance.take_lease(token)
    return renewed is None


async def _keep_lease(maintenance: Maintenance, token: str) -> None:
    """Ends only when the lease is lost."""
    while True:
        await asyncio.sleep(_RENEW_SECONDS)
        with suppress(StoreUnavailableError):
            if not await maintenance.renew_lease(token):
                return


def _reason(error: Exception) -> str:
    if isinstance(error, NextbasketError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    log.error("A step failed.", exc_info=error)
    return f"{type(error).__name__}; the command's output has the traceback."  # its text might quote a customer's id
