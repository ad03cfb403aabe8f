"""The upgrade of a store from format 1. Each step is safe to repeat, and to run in several processes at once.

Format 2 keeps email ids in lower case, and gives the store-wide counts another meaning. Histories stay as they are.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Sequence

from nextbasket.customers.ids import normalize_user_id
from nextbasket.customers.profile import Profile, pack
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.merging import merge
from nextbasket.engine.writer import Writer
from nextbasket.shop.counting import BasketCounter
from nextbasket.shop.counts import Counts, without_zeros
from nextbasket.store.records import Record
from nextbasket.store.store import Store

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
_OLD_WORKERS_STOP_SECONDS = 1.0  # they read the logs four times a second
_PROGRESS_SECONDS = 5
_MERGES_AT_ONCE = 16


async def upgrade_store(redis_url: str, trust_durability: bool) -> None:
    """Opens its own connections, as the engine's wait for the upgrade. Logs warnings, so that commands show them."""
    store = Store(redis_url, _TIMEOUT_SECONDS, trust_durability, timed=lambda seconds: None, upgrade=_go_on)
    try:
        if await store.formats.needs_upgrade():
            log.warning("Upgrading the store to this release's format. If this is interrupted, the next start goes on.")
            await _stop_old_workers(store)
            while await store.formats.needs_upgrade():
                await _merge_spellings(store)
                await _count_again(store)
            await store.ledger.trim(await store.ledger.snapshot_positions())
            log.warning("The store is upgraded.")
    finally:
        await store.close()


async def _go_on() -> None:
    """The upgrade's own connections accept the old format, rather than start another upgrade."""


async def _stop_old_workers(store: Store) -> None:
    """A worker whose place in a log has been trimmed connects again, and so meets the format that it refuses."""
    await store.formats.begin_upgrade()
    await store.ledger.advance_logs()
    await store.ledger.trim(await store.ledger.compact())
    await asyncio.sleep(_OLD_WORKERS_STOP_SECONDS)


async def _merge_spellings(store: Store) -> None:
    writer = Writer(store, _profiles_without_model, LiveShop(store))
    progress = _Progress("email addresses checked", await store.users.count())
    async for user_ids in store.users.ids():
        spellings = [user_id for user_id in user_ids if user_id != normalize_user_id(user_id)]
        for start in range(0, len(spellings), _MERGES_AT_ONCE):
            group = spellings[start : start + _MERGES_AT_ONCE]
            await asyncio.gather(*(merge(writer, user_id, normalize_user_id(user_id)) for user_id in group))
        progress.advance(len(user_ids))


async def _count_again(store: Store) -> None:
    """Finishes the upgrade, unless a basket changes meanwhile."""
    positions = (await store.ledger.changes(await store.ledger.snapshot_positions())).positions
    progress = _Progress("customers counted", await store.users.count())
    counts: Counts = defaultdict(dict)
    async for records in store.users.record_batches():
        for baskets in map(Record.history, records):
            BasketCounter(counts, NO_STATISTICS, baskets, sign=1).count(baskets)
        progress.advance(len(records))
    if (await store.ledger.changes(positions)).positions == positions:
        await store.formats.finish_upgrade(without_zeros(counts), positions)
    elif await store.formats.needs_upgrade():
        log.warning("Baskets changed during the upgrade, so it counts again. Stop any command of the older release.")


async def _profiles_without_model(users: Sequence[Statistics]) -> list[Profile]:
    return list(map(pack, users))


class _Progress:
    def __init__(self, what: str, total: int) -> None:
        self._what, self._total, self._done = what, total, 0
        self._logged_at = time.monotonic()

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() > self._logged_at + _PROGRESS_SECONDS:
            self._logged_at = time.monotonic()
            log.warning("Upgrading the store: %s of %s %s.", f"{self._done:,}", f"{self._total:,}", self._what)
