"""The orders of an import that webhooks know. They are not stored as the file has them: the file mends their links."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nextbasket.customers.baskets import Basket, Entry
from nextbasket.engine.clock import now_us
from nextbasket.engine.engine import Engine
from nextbasket.engine.submissions import Submission
from nextbasket.engine.webhooks import exported_orders
from nextbasket.engine.webhooks.order_links import entry_of, settled
from nextbasket.jobs.listed_orders import AT_ONCE, ListedOrder, link_imported, listed_orders, with_owners
from nextbasket.platforms.aliases import PLATFORMS, alias
from nextbasket.store.link_types import Numbering, OrderLink, OrderName, digest
from nextbasket.store.reads import Wanted

if TYPE_CHECKING:
    from nextbasket.orders import Orders


@dataclass(slots=True)
class _Known:
    alias: str
    basket_id: str
    owner_id: str | None  # None: forgotten
    basket: Basket | None = None  # None: the file marks it as cancelled


class KnownOrders:
    def __init__(self, engine: Engine, orders: "Orders") -> None:
        self._engine, self._links, self._orders = engine, engine.store.links, orders
        self._known: dict[tuple[str, str], _Known] = {}  # by the file's user and basket ids

    async def find(self) -> None:
        if await self._links.any():
            for batch in listed_orders(self._orders):
                await self._find(batch)

    def set_aside(self, submission: Submission) -> Submission:
        """What is left to store."""
        if not self._known:
            return submission
        rest = []
        for entry in submission.entries:
            if not (known := self._known.get((submission.user_id, entry.basket_id))):
                rest.append(entry)
            elif isinstance(entry, Basket):
                known.basket = entry
        return submission._replace(entries=rest)

    @property
    def basket_count(self) -> int:
        return sum(known.basket is not None for known in self._known.values())

    async def link_the_rest(self) -> None:
        for batch in listed_orders(self._orders) if self._orders.platform in PLATFORMS else ():
            rest = [order for order in batch if (order.user_id, order.basket_id) not in self._known]
            await link_imported(self._engine, rest, self._orders.last_order_us)

    async def mend(self) -> int:
        """Returns how many baskets changed."""
        known = [each for each in self._known.values() if each.owner_id]
        return sum([await self._mend(known[start : start + AT_ONCE]) for start in range(0, len(known), AT_ONCE)])

    async def _find(self, batch: Sequence[ListedOrder]) -> None:
        platform = self._orders.platform
        numbers_are_ids = platform == "woocommerce" and not (await self._links.get(Numbering, platform)).renumbered
        names = await self._links.read(OrderName, (order.basket_id for order in batch))
        aliases = {}
        for order in batch:
            by_number = alias("woocommerce", "Order", order.basket_id) if numbers_are_ids else None
            if order_alias := order.alias or next(reversed(names[order.basket_id].aliases), by_number):
                aliases[order] = order_alias
        links = await self._links.read(OrderLink, aliases.values())
        delivered = [order for order in aliases if _is_delivered(links[aliases[order]], order.basket_id)]
        for order, owner_id in (await with_owners(self._engine, delivered)).items():
            link = links[aliases[order]]
            # A file from elsewhere may use the same id for another customer's order.
            if platform in PLATFORMS or (owner_id and digest(owner_id) in (link.owner, *link.former_owners)):
                self._known[order.user_id, order.basket_id] = _Known(aliases[order], order.basket_id, owner_id)
        if platform in PLATFORMS:
            await self._find_moved({order: aliases[order] for order in aliases.keys() - delivered}, names)

    async def _find_moved(self, aliases: Mapping[ListedOrder, str], names: Mapping[str, OrderName]) -> None:
        """An order that an earlier export had under another email would otherwise be stored twice."""
        elsewhere = [order for order in aliases if names[order.basket_id].owner not in (None, digest(order.user_id))]
        for order, owner_id in (await with_owners(self._engine, elsewhere)).items():
            if not owner_id or not order.timestamp_us or digest(owner_id) == names[order.basket_id].owner:
                continue
            if await self._engine.webhooks.orders.adopt(aliases[order], order.basket_id, order.timestamp_us):
                self._known[order.user_id, order.basket_id] = _Known(aliases[order], order.basket_id, owner_id)

    async def _mend(self, batch: Sequence[_Known]) -> int:
        by_alias, aliases = {known.alias: known for known in batch}, {known.basket_id: known.alias for known in batch}
        people, last_us = self._engine.webhooks.people, self._orders.last_order_us

        def update(order_alias: str, link: OrderLink) -> OrderLink:
            known, mended_us = by_alias[order_alias], now_us()
            if not known.owner_id or (link.state and not link.owner):
                return link  # its customer was forgotten
            owner = digest(known.owner_id)
            if known.basket:
                new = exported_orders.with_exported_basket(link, known.basket, owner, last_us)
            else:
                new = exported_orders.with_exported_cancellation(link, known.basket_id, owner, last_us, mended_us)
            return settled(link, new, mended_us)

        await people.register(known.owner_id for known in batch if known.owner_id)
        await self._links.edit(OrderName, aliases, lambda key, name: exported_orders.with_alias(name, aliases[key]))
        return await self._store(await self._links.edit(OrderLink, by_alias, update))

    async def _store(self, links: Mapping[str, OrderLink]) -> int:
        """Also finishes what a failed delivery left half done."""
        webhooks = self._engine.webhooks
        user_ids = await webhooks.people.user_ids(link.owner for link in links.values() if link.owner)
        wanted = {
            order_alias: Wanted(user_ids[link.owner], [link.basket_id])
            for order_alias, link in links.items()
            if link.owner in user_ids and link.basket_id
        }
        changed = 0
        for order_alias, record in zip(wanted, await self._engine.store.users.read(list(wanted.values())), strict=True):
            link, stored = links[order_alias], next(iter(record.entries.values()), None)
            is_behind = stored is None or stored.updated_us != link.version
            if is_behind or link.former_owners:
                await webhooks.baskets.store(order_alias, link, record.user_id)
            if is_behind and (stored is None or stored.updated_us):
                changed += _items(stored) != _items(entry_of(link))
        return changed


def _is_delivered(link: OrderLink, basket_id: str) -> bool:
    return link.basket_id in (None, basket_id) and bool(link.state or link.refunds or link.trash.since_us)


def _items(entry: Entry | None) -> Mapping[str, float]:
    return entry.items if isinstance(entry, Basket) else {}
