"""Shopify's webhook topics, and those about customers."""

from collections.abc import Callable

from nextbasket.platforms.aliases import alias
from nextbasket.platforms.bodies import Deleted, decode, microseconds, usable_id
from nextbasket.platforms.events import (
    CustomerDeleted,
    CustomersMerged,
    Event,
    IgnoredError,
    OrderDeleted,
    ProductDeleted,
    Sighting,
)
from nextbasket.platforms.shopify import ids
from nextbasket.platforms.shopify.webhook_bodies import Customer, Merge, Redaction
from nextbasket.platforms.shopify.webhook_orders import order_changed, order_refunded
from nextbasket.platforms.shopify.webhook_products import (
    level_changed,
    product_changed,
    stock_changed,
    tracking_changed,
)


def _customer_changed(body: bytes) -> Sighting:
    customer = decode(body, Customer)
    if not customer.id or not customer.updated_at:
        raise IgnoredError("unreadable")
    if not (user_id := usable_id(ids.customer_id(customer.email, customer.phone))):
        raise IgnoredError("no_customer")
    return Sighting(alias("shopify", "Customer", customer.id), user_id, microseconds(customer.updated_at), "account")


def _customers_merged(body: bytes) -> CustomersMerged:
    merge = decode(body, Merge)
    if merge.status.lower() != "completed":
        raise IgnoredError("failed_merge")
    return CustomersMerged(merge.admin_graphql_api_customer_kept_id, merge.admin_graphql_api_customer_deleted_id)


def _customer_deleted(customer: Customer, order_numbers: list[int], *, may_be_merge: bool = False) -> CustomerDeleted:
    return CustomerDeleted(
        alias("shopify", "Customer", customer.id) if customer.id else None,
        usable_id(ids.customer_id(customer.email, customer.phone)),
        tuple(alias("shopify", "Order", number) for number in order_numbers),
        may_be_merge,
    )


def _customer_redacted(body: bytes) -> CustomerDeleted:
    redaction = decode(body, Redaction)
    return _customer_deleted(redaction.customer, redaction.orders_to_redact or [])


_ORDER_TOPICS = ("create", "paid", "updated", "cancelled", "fulfilled", "partially_fulfilled")
_TOPICS: dict[str, Callable[[bytes], Event]] = {
    **{f"orders/{change}": order_changed for change in _ORDER_TOPICS},
    "orders/delete": lambda body: OrderDeleted(alias("shopify", "Order", decode(body, Deleted).id)),
    "refunds/create": order_refunded,
    "products/create": product_changed,
    "products/update": product_changed,
    "products/delete": lambda body: ProductDeleted(alias("shopify", "Product", decode(body, Deleted).id)),
    "variants/in_stock": stock_changed,
    "variants/out_of_stock": stock_changed,
    "inventory_levels/update": level_changed,
    "inventory_items/create": tracking_changed,
    "inventory_items/update": tracking_changed,
    "customers/create": _customer_changed,
    "customers/update": _customer_changed,
    "customers/merge": _customers_merged,
    "customers/delete": lambda body: _customer_deleted(decode(body, Customer), [], may_be_merge=True),
    "customers/redact": _customer_redacted,
}


def event_of(topic: str, body: bytes) -> Event:
    if topic not in _TOPICS:
        raise IgnoredError("unknown_topic")
    return _TOPICS[topic](body)
