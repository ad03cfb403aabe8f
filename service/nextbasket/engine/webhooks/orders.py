"""Orders: a delivery changes the order's link, and then the basket is made to agree with the link."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from nextbasket.customers.baskets import Basket
from nextbasket.engine.clock import now_us
from nextbasket.engine.webhooks import exported_orders, trash
from nextbasket.engine.webhooks import order_links as rules
from nextbasket.engine.webhooks.order_baskets import OrderBaskets
from nextbasket.engine.webhooks.people import People
from nextbasket.engine.writer import Writer
from nextbasket.platforms.aliases import number_of, platform_of
from nextbasket.platforms.events import IgnoredError, OrderChanged, OrderDeleted, OrderRefunded
from nextbasket.store.link_types import Numbering, OrderLink, OrderName, digest
from nextbasket.store.links import Links
from nextbasket.store.reads import Wanted


class OrderEvents:
    def __init__(self, links: Links, writer: Writer, people: People, baskets: OrderBaskets) -> None:
        self._links, self._writer, self._people, self._baskets = links, writer, people, baskets

    async def change(self, change: OrderChanged, user_id: str | None) -> None:
        """`user_id` is None for a forgotten customer."""
        owner = digest(user_id) if user_id else None
        await self._people.register([user_id] if user_id else [])
        await self._note_numbering(change)
        name = await self._name(change.basket_id, change.alias)
        imported = await self._imported(change.basket_id, name, change.alias)

        def update(link: OrderLink) -> OrderLink:
            is_first = link.state is None
            link = replace(link, basket_id=change.basket_id, owner=name.owner) if is_first and imported else link
            link = rules.with_refunds(rules.with_state(link, change.state, owner), change.refunds)
            ended = trash.after_change(link.trash, change.state.updated_us, change.restored_by, now_us())
            link = replace(link, basket_id=link.basket_id or change.basket_id, trash=ended)
            if is_first and imported:
                link = exported_orders.with_earlier_import(link, imported, name)
            return replace(link, cancelled_us=name.cancelled_us) if is_first else link

        link = await self._settle(change.alias, update, user_id)
        await self._people.tidy([user_id] if user_id and link.owner != owner else [])
        if not link.owner:
            raise IgnoredError("forgotten_customer")
        if link.state and link.state.updated_us > change.state.updated_us:
            raise IgnoredError("outdated")

    async def refund(self, refunded: OrderRefunded) -> None:
        await self._edit_by_alias(refunded.alias, lambda link: rules.with_refunds(link, [refunded.refund]))

    async def delete(self, deletion: OrderDeleted) -> None:
        def update(link: OrderLink) -> OrderLink:
            return replace(link, trash=trash.deleted(link.trash, deletion.trashed_by, now_us()))

        await self._edit_by_alias(deletion.alias, update)

    async def redact(self, aliases: Sequence[str]) -> None:
        """Also reaches an order that lies under another email."""

        def update(link: OrderLink) -> OrderLink:
            return replace(rules.with_owner(link, None), trash=trash.deleted(link.trash, None, now_us()), refunds=())

        for alias in aliases:
            await self._edit_by_alias(alias, update)

    async def adopt(self, alias: str, basket_id: str, created_us: int) -> bool:
        """Gives an imported order of this time the link that a delivery would. Returns whether there was one."""
        name = await self._links.get(OrderName, basket_id)
        imported = await self._imported(basket_id, name, alias)
        if not imported or imported.timestamp_us != created_us:
            return False
        state = replace(exported_orders.state_of(imported), updated_us=name.exported_us)
        adopted = OrderLink(basket_id, name.owner, state=state)
        await self._name(basket_id, alias)
        await self._settle(alias, lambda link: link if link.state else replace(adopted, trash=link.trash))
        return True

    async def _edit_by_alias(self, alias: str, change: Callable[[OrderLink], OrderLink]) -> None:
        """For a delivery that does not hold the order. If no import has it either, the change waits in the link."""
        known = await self._links.get(OrderLink, alias)
        basket_id = known.basket_id
        if not basket_id and platform_of(alias) == "woocommerce" and not await self._is_renumbered(alias):
            basket_id = number_of(alias)
        name = await self._links.get(OrderName, basket_id) if basket_id and not known.state else OrderName()
        imported = await self._imported(basket_id, name, alias) if basket_id else None
        if imported:
            await self._name(imported.basket_id, alias)

        def update(link: OrderLink) -> OrderLink:
            if imported and not link.state:
                link = replace(link, basket_id=basket_id, owner=name.owner, state=exported_orders.state_of(imported))
            return change(link)

        await self._settle(alias, update)

    async def _settle(
        self, alias: str, change: Callable[[OrderLink], OrderLink], user_id: str | None = None
    ) -> OrderLink:
        link = await self._links.edit_one(OrderLink, alias, lambda old: rules.settled(old, change(old), now_us()))
        return await self._baskets.store(alias, link, user_id)

    async def _name(self, basket_id: str, alias: str) -> OrderName:
        return await self._links.edit_one(OrderName, basket_id, lambda name: exported_orders.with_alias(name, alias))

    async def _imported(self, basket_id: str, name: OrderName, alias: str) -> Basket | None:
        """The order's basket, if an import stored it and no delivery has changed it."""
        if not name.owner or name.aliases[:1] not in ((), (alias,)):
            return None
        if not (user_id := await self._people.user_id(name.owner)):
            return None
        (record,) = await self._writer.users.read([Wanted(user_id, [basket_id])])
        entry = record.entries.get(basket_id)
        return entry if isinstance(entry, Basket) and entry.updated_us is None else None

    async def _note_numbering(self, change: OrderChanged) -> None:
        """WooCommerce's export has no ids. They are taken to be its numbers, until an order shows otherwise."""
        if platform_of(change.alias) == "woocommerce" and change.basket_id != number_of(change.alias):
            await self._links.edit_one(Numbering, "woocommerce", lambda _: Numbering(renumbered=True))

    async def _is_renumbered(self, alias: str) -> bool:
        return (await self._links.get(Numbering, platform_of(alias))).renumbered
