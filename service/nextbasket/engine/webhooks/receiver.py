"""Hands each event to the part that it concerns."""

from collections.abc import Callable

from nextbasket.engine.draft import Draft
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.webhooks.aliases import Aliases
from nextbasket.engine.webhooks.customers import CustomerEvents
from nextbasket.engine.webhooks.deleted_customers import DeletedCustomers
from nextbasket.engine.webhooks.departing import DepartureEvents
from nextbasket.engine.webhooks.identities import Identities
from nextbasket.engine.webhooks.order_baskets import OrderBaskets
from nextbasket.engine.webhooks.orders import OrderEvents
from nextbasket.engine.webhooks.people import People
from nextbasket.engine.webhooks.products import ProductEvents
from nextbasket.engine.writer import Writer
from nextbasket.platforms import events
from nextbasket.store.store import Store


class Receiver:
    def __init__(self, store: Store, writer: Writer, live_shop: LiveShop, report: Callable[[Draft], None]) -> None:
        """`report` is told of each committed draft."""
        self._links = store.links
        deleted = DeletedCustomers(store, writer)
        self.people = People(store.links, writer, deleted)
        self.baskets = OrderBaskets(store.links, writer, self.people, report)
        identities = Identities(store.links, self.people)
        self._customers = CustomerEvents(writer, self.people, identities, deleted)
        self._departures = DepartureEvents(self.people, identities, deleted, self.baskets)
        self.orders = OrderEvents(store.links, writer, self.people, self.baskets)
        self._products = ProductEvents(store, live_shop)
        self.aliases = Aliases(store.links, store.users, identities)

    async def receive(self, event: events.Event) -> None:
        """Returns once the event is stored durably. Raises IgnoredError."""
        await self._apply(event)
        await self._links.confirm()

    async def _apply(self, event: events.Event) -> None:
        match event:
            case events.OrderChanged():
                await self._products.learn(event.variants, event.state.created_us)
                if user_id := await self._buyer(event):
                    await self.orders.change(event, user_id)
                elif await self._departures.hold(event):
                    raise events.IgnoredError("forgotten_customer")
                else:  # a merge may just have brought the customer back
                    await self._store_order(event)
            case events.OrderRefunded():
                await self.orders.refund(event)
            case events.OrderDeleted():
                await self.orders.delete(event)
            case events.ProductChanged():
                await self._products.change(event)
            case events.ProductDeleted():
                await self._products.delete(event)
            case events.StockChanged():
                await self._products.change_stock(event)
            case events.Sighting():
                await self._customers.change(event)
            case events.CustomersMerged():
                await self._departures.merge(event, self._store_order)
            case events.CustomerDeleted():
                await self._departures.delete(event)
                await self.orders.redact(event.order_aliases)

    async def _buyer(self, change: events.OrderChanged) -> str | None:
        return await self._customers.buyer(change.user_id, change.customer, change.state.created_us)

    async def _store_order(self, change: events.OrderChanged) -> None:
        await self.orders.change(change, await self._buyer(change))
