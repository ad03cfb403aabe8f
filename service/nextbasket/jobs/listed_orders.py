"""An export's orders as webhooks see them, and the links by which a delivery finds an order that was only imported."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from nextbasket.engine.clock import now_us
from nextbasket.engine.engine import Engine
from nextbasket.engine.submissions import owners
from nextbasket.engine.webhooks.exported_orders import with_alias
from nextbasket.platforms.aliases import PLATFORMS, alias
from nextbasket.store.link_types import OrderLink, OrderName, digest

if TYPE_CHECKING:
    from nextbasket.orders import Orders

AT_ONCE = 4_000


class ListedOrder(NamedTuple):
    user_id: str
    basket_id: str
    timestamp_us: int | None  # None: the file marks it as cancelled
    alias: str | None  # where the file has the platform's own id


def listed_orders(orders: "Orders") -> Iterator[list[ListedOrder]]:
    """In batches."""

    def alias_of(basket_id: str) -> str | None:
        number = orders.platform_ids.get(basket_id)
        return alias(orders.platform, "Order", number) if number and orders.platform in PLATFORMS else None

    for batch in orders.heads(AT_ONCE):
        yield [ListedOrder(user_id, basket_id, time_us, alias_of(basket_id)) for user_id, basket_id, time_us in batch]


async def with_owners(engine: Engine, batch: Sequence[ListedOrder]) -> dict[ListedOrder, str | None]:
    """Whose each order is by now. None where the customer was forgotten."""
    found = await owners(engine.writer, [(order.user_id, order.timestamp_us or 0) for order in batch])
    return dict(zip(batch, found, strict=True))


async def link_imported(engine: Engine, batch: Sequence[ListedOrder], last_order_us: int) -> None:
    owner_ids = {order: owner_id for order, owner_id in (await with_owners(engine, batch)).items() if owner_id}
    by_name = {order.basket_id: order for order in owner_ids}
    basket_ids = {order.alias: order.basket_id for order in owner_ids if order.alias}

    def note_owner(basket_id: str, name: OrderName) -> OrderName:
        order = by_name[basket_id]
        return replace(
            with_alias(name, order.alias),
            owner=digest(owner_ids[order]),
            exported_us=name.exported_us or last_order_us,
            cancelled_us=name.cancelled_us or (now_us() if order.timestamp_us is None else None),
        )

    def note_name(order_alias: str, link: OrderLink) -> OrderLink:
        return link if link.basket_id else replace(link, basket_id=basket_ids[order_alias])

    await engine.webhooks.people.register(owner_ids.values())
    await engine.store.links.edit(OrderName, by_name, note_owner)
    await engine.store.links.edit(OrderLink, basket_ids, note_name)
