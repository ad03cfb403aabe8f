"""Keeps a worker's copy of the counts and the catalogue up to date, and the logs short."""

import asyncio
import math
import time
from collections.abc import Iterable

from nextbasket.engine.live_catalogue import LiveCatalogue
from nextbasket.shop.shop import Shop
from nextbasket.store.changes import Marks
from nextbasket.store.keys import SHARD_COUNT, SHARDS, SHOP_SLOT
from nextbasket.store.ledger import Position
from nextbasket.store.store import Store

_COMPACT_BYTES = 4 * 2**20
_COMPACT_BYTES_PER_ITEM = 100  # compaction rewrites whole tables, so a larger catalogue waits for a longer log
_COMPACT_SECONDS = 300
_STALE_SECONDS = 0.5
_READ_ALL_SECONDS = 60  # in case a write was never marked, as when its worker was killed
_TRIM_GRACE_SECONDS = 2  # for other workers to read the entries


class LiveShop:
    def __init__(self, store: Store) -> None:
        self.shop = Shop()
        self._store = store
        self._reading = asyncio.Lock()
        self._positions: dict[int, Position] = {}  # empty until the counts are loaded
        self._catalogue = LiveCatalogue(self.shop.catalogue, store.items)
        self._caught_up_at = -math.inf
        self._marks: Marks = {}  # as they stood before the last reading
        self._writes = 0
        self._unread: dict[int, int] = {}  # by shard, the number of this worker's last write that it has not read back
        self._snapshot: dict[int, Position] = {}
        self._log_bytes, self._compacted_at = 0, time.monotonic()

    def wrote(self, shard: int) -> None:
        self._writes += 1
        self._unread[shard] = self._writes

    async def see_own_writes(self) -> None:
        """Counts come only from the logs, so that none is applied twice; a read after a write fetches them first."""
        if not self._positions:
            await self.catch_up()
        elif self._unread:
            async with self._reading:
                await self._follow_counts(list(self._unread))

    async def catch_up(self) -> None:
        async with self._reading:
            marks = await self._store.changes.marks()
            await self._catalogue.follow()
            await self._follow_counts(range(SHARD_COUNT))
            self._marks, self._caught_up_at = marks, time.monotonic()

    async def follow(self) -> None:
        """Reads only the slots that are marked as changed. Where none is, that takes one command."""
        marks = await self._store.changes.marks()
        emptied = not marks.keys() >= self._marks.keys()
        if emptied or time.monotonic() > self._caught_up_at + _READ_ALL_SECONDS:
            await self.catch_up()
        elif changed := {slot for slot, mark in marks.items() if self._marks.get(slot) != mark}:
            async with self._reading:
                if SHOP_SLOT in changed:
                    await self._catalogue.follow()
                await self._follow_counts([shard.number for shard in SHARDS if shard.slot in changed])
                self._marks = marks

    async def keep_up(self) -> None:
        """For long work that follows nothing in the background."""
        if time.monotonic() > self._caught_up_at + _STALE_SECONDS:
            await self.catch_up()

    async def see_items(self) -> None:
        async with self._reading:
            await self._catalogue.follow()

    async def tidy(self) -> None:
        """Compacts the logs once they are long or old, unless another worker has done so meanwhile."""
        long = self._log_bytes > max(_COMPACT_BYTES, _COMPACT_BYTES_PER_ITEM * len(self.shop.items))
        if not long and not (self._log_bytes and time.monotonic() > self._compacted_at + _COMPACT_SECONDS):
            return
        ledger = self._store.ledger
        snapshot = await ledger.snapshot_positions()
        self._log_bytes, self._compacted_at = 0, time.monotonic()
        self._snapshot = await ledger.compact() if snapshot == self._snapshot else snapshot
        await asyncio.sleep(_TRIM_GRACE_SECONDS)
        await ledger.trim(self._snapshot)

    async def _follow_counts(self, shards: Iterable[int]) -> None:
        writes, market, ledger = self._writes, self.shop.market, self._store.ledger
        if self._positions:
            reading = await ledger.changes({shard: self._positions[shard] for shard in shards})
            if not reading.broken:
                if reading.counts:
                    market.apply(reading.counts)
                self._positions |= reading.positions
                self._log_bytes += reading.log_bytes
        if not self._positions or reading.broken or market.needs_snapshot:
            await self._store.connect()  # it may be another Redis than before
            self._snapshot = await ledger.snapshot_positions()
            reading = await ledger.load()
            market.reset(reading.counts)
            self._positions, self._log_bytes = reading.positions, reading.log_bytes
        self._unread = {s: write for s, write in self._unread.items() if write > writes or s not in reading.positions}
