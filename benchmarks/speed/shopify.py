"""Visits as Shopify would deliver them."""

from itertools import count

from benchmarks.speed.calls import Call, Visit
from nextbasket.customers.baskets import SECOND_US
from nextbasket.engine.clock import now_us
from tests.deliveries import SECRET, SHOPIFY, Delivery, Order
from tests.planted import START_US

WEBHOOKS_ON = {"NEXTBASKET_SHOPIFY_SECRET": SECRET}
_ORDER_NUMBERS = count(1)


def new_order(visit: Visit) -> Order:
    return Order(next(_ORDER_NUMBERS), visit.user_id, dict.fromkeys(visit.items, 1), _now())


def order_delivery(order: Order) -> Call:
    return _signed(SHOPIFY.order(order))


def product_delivery(item_id: str, stock: int) -> Call:
    return _signed(SHOPIFY.product(item_id, {item_id: stock}, _now()))


def _signed(delivery: Delivery) -> Call:
    return Call("POST", delivery.path, delivery.content, delivery.headers())


def _now() -> int:
    """As the invented orders count time."""
    return (now_us() - START_US) // SECOND_US
