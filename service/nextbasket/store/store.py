"""The store's parts, on one set of connections."""

from collections.abc import Callable

from nextbasket.store import keys
from nextbasket.store.errors import StoreRefusedError
from nextbasket.store.items import Items
from nextbasket.store.ledger import Ledger
from nextbasket.store.maintenance import Maintenance
from nextbasket.store.router import Router
from nextbasket.store.users import Users


class Store:
    def __init__(
        self, url: str, timeout_seconds: float, trust_durability: bool, timed: Callable[[float], None]
    ) -> None:
        self._router = Router(url, timeout_seconds, trust_durability, timed, on_connect=self._check_format)
        self.users, self.ledger, self.items = Users(self._router), Ledger(self._router), Items(self._router)
        self.changes, self.maintenance = self._router.changes, Maintenance(self._router)

    async def connect(self) -> None:
        """Checks durability and the data's format, as the first call of any other kind does too."""
        await self._router.connect()

    async def close(self) -> None:
        await self._router.close()

    async def probe(self) -> None:
        """Raises unless every shard would take a write. Redis weighs SET XX as one, though it changes nothing."""
        await self._router.run([(shard.slot, ("SET", shard.never_set, "", "XX")) for shard in keys.SHARDS])
        await self._router.confirm(keys.SHARDS)

    async def _check_format(self) -> None:
        read = keys.SHOP_SLOT, ("GET", keys.FORMAT_KEY)
        if (await self._router.route([read]))[0] is None:
            await self._router.route([(keys.SHOP_SLOT, ("SET", keys.FORMAT_KEY, keys.FORMAT, "NX"))])
        (found,) = await self._router.route([read])
        if found != b"%d" % keys.FORMAT:
            raise StoreRefusedError(
                f"This Redis holds data in format {found.decode()}, and this release reads format {keys.FORMAT}; "
                "upgrade nextbasket."
            )
