"""The store's parts, on one set of connections."""

import asyncio
from collections.abc import Awaitable, Callable

from nextbasket.store import keys
from nextbasket.store.departures import Departures
from nextbasket.store.experiments import Experiments
from nextbasket.store.formats import Formats
from nextbasket.store.held import HeldLists
from nextbasket.store.items import Items
from nextbasket.store.ledger import Ledger
from nextbasket.store.links import Links
from nextbasket.store.maintenance import Maintenance
from nextbasket.store.router import Router
from nextbasket.store.users import Users


class Store:
    def __init__(
        self,
        url: str,
        timeout_seconds: float,
        trust_durability: bool,
        timed: Callable[[float], None],
        upgrade: Callable[[], Awaitable[None]],
    ) -> None:
        """`upgrade` is awaited on connecting to a store of an older format."""
        self._router = Router(url, timeout_seconds, trust_durability, timed, on_connect=self._check_format)
        self.users, self.ledger, self.items = Users(self._router), Ledger(self._router), Items(self._router)
        self.changes, self.maintenance = self._router.changes, Maintenance(self._router)
        self.departures, self.links = Departures(self._router), Links(self._router)
        self.experiments, self.held = Experiments(self._router), HeldLists(self._router)
        self.formats, self._upgrade, self._upgrading = Formats(self._router), upgrade, asyncio.Lock()

    async def connect(self) -> None:
        """Checks durability and the data's format, as the first call of any other kind does too."""
        await self._router.connect()

    async def close(self) -> None:
        await self._router.close()

    async def probe(self) -> None:
        """Raises unless every node would take a write. SET XX on a missing key is a write that changes nothing."""
        shards = self._router.one_for_each_node(keys.SHARDS)
        await self._router.run([(shard.slot, ("SET", shard.never_set, "", "XX")) for shard in shards])
        await self._router.confirm(shards)

    async def _check_format(self) -> None:
        if await self.formats.needs_upgrade():
            async with self._upgrading:
                await self._upgrade()
