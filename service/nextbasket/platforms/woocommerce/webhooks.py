"""WooCommerce's webhook topics. A product and a variation are both a `Product`, since they share one series of ids."""

import html
import re

import msgspec

from nextbasket.customers.ids import normalize_user_id
from nextbasket.platforms.aliases import alias
from nextbasket.platforms.bodies import (
    Amount,
    Deleted,
    card,
    decode,
    microseconds,
    usable_id,
    usable_lines,
    usable_text,
)
from nextbasket.platforms.events import (
    CustomerDeleted,
    Event,
    Family,
    IgnoredError,
    Line,
    OrderChanged,
    OrderDeleted,
    OrderState,
    ProductChanged,
    ProductDeleted,
    Role,
    Sighting,
    SoldVariant,
    Variant,
)
from nextbasket.platforms.phones import phone_id
from nextbasket.platforms.statuses import meaning
from nextbasket.platforms.woocommerce import ids
from nextbasket.platforms.woocommerce import webhook_bodies as bodies
from nextbasket.shop.item import ItemFacts

PING = re.compile(rb"webhook_id=\d{1,20}")


def event_of(topic: str, body: bytes, delivery_id: str) -> Event:
    resource, _, change = topic.partition(".")
    delivery_id = delivery_id[:64]
    restored_by = delivery_id if change == "restored" else None
    match resource, change:
        case "order", "created" | "updated" | "restored":
            return _order_changed(decode(body, bodies.Order), restored_by)
        case "order", "deleted":
            return OrderDeleted(alias("woocommerce", "Order", decode(body, Deleted).id), delivery_id)
        case "product", "created" | "updated" | "restored":
            return _product_changed(decode(body, bodies.Product), restored_by)
        case "product", "deleted":
            return ProductDeleted(_product_alias(decode(body, Deleted).id), delivery_id)
        case "customer", "created" | "updated":
            return _customer_changed(decode(body, bodies.Customer))
        case "customer", "deleted":
            return CustomerDeleted(alias("woocommerce", "Customer", decode(body, Deleted).id))
    raise IgnoredError("unknown_topic")


def _order_changed(order: bodies.Order, restored_by: str | None) -> OrderChanged | OrderDeleted:
    order_alias = alias("woocommerce", "Order", order.id)
    if not (basket_id := usable_id(str(order.number).strip())):
        raise IgnoredError("unreadable")
    billing = order.billing or bodies.Address()
    if not (user_id := _user_id(billing.email) or usable_id(phone_id(billing.phone or ""))):
        raise IgnoredError("no_customer")
    if user_id == ids.ERASED_EMAIL:
        return OrderDeleted(order_alias)
    if not (status := meaning(order.status)):
        raise IgnoredError("unknown_status")
    sold = [(line, item_id) for line in order.line_items if (item_id := _item_id(line.sku, line.name))]
    state = OrderState(
        created_us=microseconds(order.date_created_gmt),
        updated_us=microseconds(order.date_modified_gmt or order.date_created_gmt),
        meaning=status,
        lines=usable_lines(Line(line.id, item_id, line.quantity, line.quantity, _paid(line)) for line, item_id in sold),
        refund_ids=tuple(refund.id for refund in order.refunds or ()),
        gross=True,
    )
    variants = tuple(
        SoldVariant(
            _product_alias(line.variation_id or line.product_id),
            _product_alias(line.product_id),
            item_id,
            _text(line.name),
        )
        for line, item_id in sold
        if line.product_id
    )
    customer = None
    if order.customer_id:  # a guest is customer 0
        customer = Sighting(alias("woocommerce", "Customer", order.customer_id), user_id, state.created_us, "order")
    return OrderChanged(order_alias, basket_id, user_id, state, customer, variants=variants, restored_by=restored_by)


def _paid(line: bodies.LineItem) -> float | None:
    return line.total / line.quantity if line.total is not None and line.quantity else line.price


def _product_changed(product: bodies.Product, restored_by: str | None) -> ProductChanged:
    own_alias, updated_us = _product_alias(product.id), microseconds(product.date_modified_gmt)
    on_sale = product.status == "publish" and product.stock_status != "outofstock"
    categories = tuple(filter(None, (_text(category.name) for category in product.categories or ())))
    if product.type == "variable":
        variations = tuple(map(_product_alias, product.variations or ()))
        family = Family(product.status == "publish", variations, ids.group_id(product.id), categories)
        return ProductChanged(own_alias, updated_us, family=family, restored_by=restored_by)
    image = product.image or next(iter(product.images or ()), bodies.Image())
    facts = ItemFacts(
        "",
        name=_text(product.name),
        categories=None if product.parent_id or product.categories is None else categories,
        group=ids.group_id(product.parent_id) if product.parent_id else None,
        price=_price(product.price),
        attributes=card(url=product.permalink, image=image.src),
    )
    variant = Variant(own_alias, _item_id(product.sku, product.name), facts, on_sale)
    return ProductChanged(_product_alias(product.parent_id or product.id), updated_us, (variant,), None, restored_by)


def _price(price: str | float | None) -> float | None:
    try:
        amount: float = msgspec.convert(price, Amount, strict=False)
    except msgspec.ValidationError:
        return None
    return amount if amount >= 0 else None


def _customer_changed(customer: bodies.Customer) -> Sighting:
    """Orders go by the billing email. One that differs from the account's may be that of another person."""
    if not (modified := customer.date_modified_gmt or customer.date_created_gmt):
        raise IgnoredError("unreadable")
    account_id = _user_id(customer.email)
    billing_id = _user_id(customer.billing.email if customer.billing else None)
    if not (user_id := billing_id or account_id):
        raise IgnoredError("no_customer")
    role: Role = "account" if account_id in (user_id, None) else "contact"
    return Sighting(alias("woocommerce", "Customer", customer.id), user_id, microseconds(modified), role)


def _user_id(email: str | None) -> str | None:
    return usable_id(normalize_user_id((email or "").strip()))


def _item_id(sku: str | None, name: str | None) -> str | None:
    return usable_id(ids.item_id(sku, name))


def _text(text: str | None) -> str | None:
    return usable_text(html.unescape(text or ""))


def _product_alias(number: int) -> str:
    return alias("woocommerce", "Product", number)
