"""Copies of customers whom Shopify has just deleted. A merge also deletes one, and may be reported afterwards.

No call reads a copy. It ends with that merge, with a redaction or a forgetting, or by expiring.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nextbasket.customers.baskets import Basket, Cancellation
from nextbasket.customers.exposures import Exposure, earliest
from nextbasket.engine.clock import now_us
from nextbasket.engine.draft import Draft
from nextbasket.engine.webhooks.order_links import settled
from nextbasket.engine.writer import Writer
from nextbasket.platforms.events import OrderChanged
from nextbasket.store.link_types import CustomerLink, OrderLink, OrderName, Person, digest
from nextbasket.store.store import Store


class HeldUnder(Struct, frozen=True, tag=True):
    """Under the customer's alias and each of their user ids: the alias, whose list has the rest."""

    alias: str


class UserCopy(Struct, frozen=True, tag=True):
    user_id: str
    copied_us: int
    baskets: list[Basket]
    cancelled: list[Cancellation]
    muted: tuple[str, ...]
    exposures: dict[str, Exposure]
    customers: dict[str, CustomerLink]
    names: dict[str, OrderName]
    orders: dict[str, OrderLink]


class LateOrder(Struct, frozen=True, tag=True):
    """Was delivered after the deletion."""

    change: OrderChanged


Held = HeldUnder | UserCopy | LateOrder
_HELD: msgspec.msgpack.Decoder[Held] = msgspec.msgpack.Decoder(Held)


class DeletedCustomers:
    def __init__(self, store: Store, writer: Writer) -> None:
        self._lists, self._links, self._departures, self._writer = store.held, store.links, store.departures, writer

    def locked(self, alias: str) -> AbstractAsyncContextManager[None]:
        """A customer's deletion and merge are sent at the same moment, and must take turns."""
        return self._lists.locked(alias)

    async def read(self, name: str) -> list[Held]:
        return list(map(_HELD.decode, await self._lists.read(name)))

    async def add(self, alias: str, held: Sequence[Held]) -> None:
        pointer = msgspec.msgpack.encode(HeldUnder(alias))
        for user_id in {each.user_id for each in held if isinstance(each, UserCopy)}:
            await self._lists.append(user_id, [pointer])
        await self._lists.append(alias, [pointer, *map(msgspec.msgpack.encode, held)])

    async def aliases_of(self, names: Iterable[str]) -> list[str]:
        """Of the held customers who go by these user ids or aliases."""
        held = [each for name in names for each in await self.read(name)]
        return list(dict.fromkeys(each.alias for each in held if isinstance(each, HeldUnder)))

    async def discard(self, name: str) -> None:
        """All that is held of the customer who goes by this user id or alias."""
        for alias in await self.aliases_of([name]):
            user_ids = [each.user_id for each in await self.read(alias) if isinstance(each, UserCopy)]
            for each in dict.fromkeys((alias, *user_ids, name)):
                await self._lists.delete(each)

    async def copy_of(self, user_id: str) -> UserCopy:
        copied_us, (record,) = now_us(), await self._writer.users.read_whole([user_id])
        person = await self._links.get(Person, digest(user_id))
        names = await self._links.read(OrderName, record.entries)
        return UserCopy(
            user_id,
            copied_us,
            record.history(),
            [entry for entry in record.entries.values() if isinstance(entry, Cancellation)],
            record.muted,
            dict(record.exposures),
            await self._links.read(CustomerLink, person.customers),
            names,
            await self._links.read(OrderLink, (alias for name in names.values() for alias in name.aliases)),
        )

    async def restore(self, copy: UserCopy) -> dict[str, OrderLink]:
        """Undoes the forgetting, and is safe to repeat. Returns the links of the orders that were deleted meanwhile."""

        def fill_gaps(draft: Draft) -> None:
            for entry in copy.baskets + copy.cancelled:
                draft.put(draft.get(entry.basket_id) or entry)
            if copy.muted:
                draft.muted = tuple(dict.fromkeys(draft.record.muted + copy.muted))
            if copy.exposures:
                draft.exposures = earliest(draft.record.exposures, copy.exposures)

        def customer(key: str, link: CustomerLink) -> CustomerLink:
            return replace(copy.customers[key], merged_into=link.merged_into) if link.is_gone else link

        def name(basket_id: str, link: OrderName) -> OrderName:
            return replace(link, owner=link.owner or copy.names[basket_id].owner)

        def order(alias: str, link: OrderLink) -> OrderLink:
            saved = copy.orders[alias]
            return link if link.owner or not saved.owner else settled(saved, replace(saved, trash=link.trash), now_us())

        await self._departures.withdraw_forgetting(copy.user_id, since_us=copy.copied_us)
        await self._writer.edit_one(copy.user_id, None, fill_gaps)
        await self._links.edit(CustomerLink, copy.customers, customer)
        await self._links.edit(OrderName, copy.names, name)
        orders = await self._links.edit(OrderLink, copy.orders, order)
        return {alias: link for alias, link in orders.items() if link.trash != copy.orders[alias].trash}
