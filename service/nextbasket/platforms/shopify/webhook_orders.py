"""Shopify's deliveries about orders and refunds."""

from nextbasket.platforms.aliases import alias
from nextbasket.platforms.bodies import decode, microseconds, usable_id, usable_lines, usable_text
from nextbasket.platforms.charges import is_product
from nextbasket.platforms.events import (
    IgnoredError,
    Line,
    OrderChanged,
    OrderRefunded,
    OrderState,
    Refund,
    Role,
    Sighting,
    SoldVariant,
)
from nextbasket.platforms.shopify import ids
from nextbasket.platforms.shopify import webhook_bodies as bodies
from nextbasket.platforms.statuses import Meaning, meaning


def order_changed(body: bytes) -> OrderChanged:
    order = decode(body, bodies.Order)
    if order.test:
        raise IgnoredError("test_order")
    if not (basket_id := usable_id(order.name.strip())):
        raise IgnoredError("unreadable")
    refunds = tuple(map(_refund, order.refunds or ()))
    sold = [(line, item_id) for line in order.line_items if (item_id := _item_id(line))]
    state = OrderState(
        created_us=microseconds(order.created_at),
        updated_us=microseconds(order.updated_at or order.created_at),
        meaning=Meaning.CANCELLED if order.cancelled_at else meaning(order.financial_status or "") or Meaning.PURCHASE,
        lines=usable_lines(_line(line, item_id) for line, item_id in sold),
        refund_ids=tuple(refund.refund_id for refund in refunds),
        location=str(order.location_id) if order.location_id else None,
    )
    variants = tuple(
        SoldVariant(
            alias("shopify", "ProductVariant", line.variant_id),
            alias("shopify", "Product", line.product_id),
            item_id,
            usable_text(line.name),
            untracked=line.variant_inventory_management is None,
        )
        for line, item_id in sold
        if line.variant_id and line.product_id
    )
    user_id, customer = _buyer(order)
    return OrderChanged(alias("shopify", "Order", order.id), basket_id, user_id, state, customer, refunds, variants)


def order_refunded(body: bytes) -> OrderRefunded:
    refund = decode(body, bodies.Refund)
    if not refund.order_id:
        raise IgnoredError("unreadable")
    return OrderRefunded(alias("shopify", "Order", refund.order_id), _refund(refund))


def _buyer(order: bodies.Order) -> tuple[str, Sighting | None]:
    """The order's own email goes first, since the export has no other."""
    customer = order.customer or bodies.Customer()
    customer_alias = alias("shopify", "Customer", customer.id) if customer.id else None
    account_id = usable_id(ids.customer_id(customer.email, customer.phone))
    user_id = usable_id(ids.customer_id(order.email, order.phone)) or account_id or customer_alias
    if not user_id:
        raise IgnoredError("no_customer")
    if not customer_alias:
        return user_id, None
    created_us = microseconds(order.created_at)
    if user_id != account_id:
        # Without an email on the account, there is nothing to say that the order's is another person's.
        role: Role = "contact" if customer.email or user_id == customer_alias else "order"
        return user_id, Sighting(customer_alias, user_id, created_us, role)
    seen_us = max(created_us, microseconds(customer.updated_at or order.created_at))
    return user_id, Sighting(customer_alias, user_id, seen_us, "account")


def _item_id(line: bodies.LineItem) -> str | None:
    return usable_id(ids.item_id(line.sku, line.name)) if is_product(line.sku, line.name) else None


def _line(line: bodies.LineItem, item_id: str) -> Line:
    left = line.quantity if line.current_quantity is None else line.current_quantity
    price = line.price
    discount = max(line.total_discount or 0, sum(each.amount for each in line.discount_allocations or ()))
    if price and price > 0 and discount and line.quantity:
        price = max(0, price - discount / line.quantity)
    return Line(line.id, item_id, line.quantity, left, price)


def _refund(refund: bodies.Refund) -> Refund:
    lines = []
    for refunded in refund.refund_line_items or ():
        line = refunded.line_item or bodies.LineItem()
        lines.append(Line(refunded.line_item_id, _item_id(line) or "", line.quantity, refunded.quantity, None))
    return Refund(refund.id, microseconds(refund.created_at) if refund.created_at else 0, tuple(lines))
