"""Loading a catalogue file, without undoing the facts that webhooks have set since."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from nextbasket.engine.engine import Engine
from nextbasket.engine.webhooks.exported_orders import MAX_ZONE_OFFSET_US
from nextbasket.platforms.aliases import PLATFORMS
from nextbasket.shop.item import ItemFacts
from nextbasket.store.link_types import CatalogueExport, digest

if TYPE_CHECKING:
    from nextbasket.orders import Orders


async def import_catalogue(engine: Engine, items: Sequence[ItemFacts], orders: "Orders | None") -> None:
    """A catalogue file has no date, so it is dated by the orders that came with it at its first import."""
    exported_us = max(0, orders.last_order_us - MAX_ZONE_OFFSET_US) if orders else 0
    if items and ((orders and orders.platform in PLATFORMS) or await engine.store.links.any()):
        first = await engine.store.links.edit_one(
            CatalogueExport,
            digest(msgspec.json.encode(items).decode()),
            lambda seen: seen if seen.exported_us else CatalogueExport(exported_us),
        )
        exported_us = first.exported_us
    await engine.store.items.update(items, exported_us=exported_us)
