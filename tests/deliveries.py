"""Invented orders, customers and products, as each platform would deliver and export them. Times are in seconds."""

import base64
import csv
import hmac
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from itertools import count
from zlib import crc32

from nextbasket.customers.baskets import SECOND_US, to_datetime
from nextbasket.jobs.importing import import_orders
from nextbasket.orders import read_orders
from nextbasket.platforms.deliveries import SIGNATURE_HEADERS, event_of
from nextbasket.platforms.events import IgnoredError
from tests.planted import START_US

SECRET = "secret4tests"
HOUR, DAY = 3_600, 86_400
PRICE = 4.5
_SHOP_ZONE = timezone(timedelta(hours=10))
_DELIVERY_IDS = count()


@dataclass(frozen=True)
class Order:
    number: int
    email: str
    lines: dict  # SKU: units as ordered
    created: int = 0
    updated: int | None = None
    customer: int | None = None
    status: str = "paid"  # or unpaid, or cancelled
    refunds: tuple = ()  # each a time, and units by SKU

    def later(self, seconds=HOUR, **changes):
        return replace(self, updated=self.changed + seconds, **changes)

    def refunded(self, units, seconds=HOUR):
        return self.later(seconds, refunds=(*self.refunds, (self.changed + seconds, units)))

    @property
    def changed(self):
        return self.created if self.updated is None else self.updated

    def kept(self, sku):
        return self.lines[sku] - sum(units.get(sku, 0) for _, units in self.refunds)

    @property
    def bought(self):
        return {sku: self.kept(sku) for sku in self.lines if self.kept(sku) > 0} if self.status == "paid" else {}


@dataclass(frozen=True)
class Delivery:
    platform: str
    topic: str
    content: dict
    delivery_id: str = field(default_factory=lambda: f"delivery-{next(_DELIVERY_IDS)}")

    def having(self, **fields):
        return replace(self, content=self.content | fields)

    @property
    def path(self):
        return f"/v1/webhooks/{self.platform}"

    @property
    def body(self):
        return json.dumps(self.content).encode()

    def headers(self, secret=SECRET):
        names = {"x-shopify-topic": self.topic}
        if self.platform == "woocommerce":
            names = {"x-wc-webhook-topic": self.topic, "x-wc-webhook-delivery-id": self.delivery_id}
        return names | {SIGNATURE_HEADERS[self.platform]: signature(self.body, secret)}

    def event(self):
        return event_of(self.platform, self.headers(), self.body)

    def post(self, http, secret=SECRET):
        request = http.build_request("POST", self.path, content=self.body, headers=self.headers(secret))
        request.headers.pop("authorization", None)
        return http.send(request)


def signature(body, secret=SECRET):
    return base64.b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()


async def deliver(engine, *deliveries):
    for delivery in deliveries:
        with suppress(IgnoredError):
            await engine.webhooks.receive(delivery.event())


async def bought(engine):
    """Every user's baskets, as units by SKU under each basket's id."""
    return {
        user_id: {basket.basket_id: basket.items for basket in baskets} async for user_id, baskets in engine.histories()
    }


def number_of(sku):
    return crc32(sku.encode())


def moment(seconds):
    return to_datetime(START_US + seconds * SECOND_US)


class _Platform:
    def order_id(self, order):
        return 5_000_000 + order.number

    def deliver(self, topic, content):
        return Delivery(self.name, topic, content)

    def export(self, path, orders):
        rows = [row for order in orders for row in self.rows(order)]
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return path

    async def import_export(self, engine, folder, *orders, **options):
        return await import_orders(engine, read_orders([self.export(folder / "export.csv", orders)]), **options)


class Shopify(_Platform):
    name = "shopify"

    def basket_id(self, order):
        return f"#{order.number}"

    def time(self, seconds):
        return moment(seconds).astimezone(_SHOP_ZONE).isoformat()

    def order(self, order, topic="orders/updated"):
        customer = {"id": order.customer, "email": order.email, "phone": None, "updated_at": None}
        content = {
            "id": self.order_id(order),
            "name": self.basket_id(order),
            "email": order.email,
            "test": False,
            "created_at": self.time(order.created),
            "updated_at": self.time(order.changed),
            "cancelled_at": self.time(order.changed) if order.status == "cancelled" else None,
            "financial_status": self._status(order),
            "location_id": None,
            "customer": customer if order.customer else None,
            "line_items": [self.line(sku, units, order.kept(sku)) for sku, units in order.lines.items()],
            "refunds": [self.refund(order, nth).content for nth in range(len(order.refunds))],
        }
        return self.deliver(topic, content)

    def line(self, sku, ordered, kept):
        ids = {"id": number_of(sku) + 1, "variant_id": number_of(sku), "product_id": number_of(sku.split("-")[0])}
        amounts = {"quantity": ordered, "current_quantity": kept, "price": f"{PRICE:.2f}", "total_discount": "0.00"}
        return ids | amounts | {"sku": sku, "name": sku.title()}

    def refund(self, order, nth=-1):
        nth, (seconds, units) = nth % len(order.refunds), order.refunds[nth]
        lines = [
            {"line_item_id": number_of(sku) + 1, "quantity": n, "line_item": self.line(sku, order.lines[sku], None)}
            for sku, n in units.items()
        ]
        ids = {"id": order.number * 100 + nth, "order_id": self.order_id(order)}
        return self.deliver("refunds/create", ids | {"created_at": self.time(seconds), "refund_line_items": lines})

    def deletion(self, order):
        return self.deliver("orders/delete", {"id": self.order_id(order)})

    def customer(self, number, email, seconds):
        return self.deliver("customers/update", {"id": number, "email": email, "updated_at": self.time(seconds)})

    def customer_deletion(self, number):
        return self.deliver("customers/delete", {"id": number})

    def redaction(self, number, email, *orders):
        numbers = list(map(self.order_id, orders))
        return self.deliver(
            "customers/redact", {"customer": {"id": number, "email": email}, "orders_to_redact": numbers}
        )

    def merge(self, kept, deleted, status="completed"):
        ids = {
            f"admin_graphql_api_customer_{role}_id": f"gid://shopify/Customer/{number}"
            for role, number in (("kept", kept), ("deleted", deleted))
        }
        return self.deliver("customers/merge", ids | {"status": status})

    def product(self, handle, stock, seconds, **fields):
        """`stock` gives units by SKU, and each SKU starts with the handle."""
        variants = [
            {
                "id": number_of(sku),
                "sku": sku,
                "title": sku.partition("-")[2].title() or "Default Title",
                "price": f"{PRICE:.2f}",
                "inventory_item_id": number_of(sku) + 2,
                "inventory_policy": "deny",
                "inventory_quantity": units,
            }
            for sku, units in stock.items()
        ]
        content = {
            "id": number_of(handle),
            "title": handle.title(),
            "handle": handle,
            "product_type": "Pantry",
            "vendor": "Acme",
            "status": "active",
            "published_at": self.time(0),
            "updated_at": self.time(seconds),
            "image": {"id": 1, "src": f"https://shop.example/{handle}.jpg"},
            "variants": variants,
        }
        return self.deliver("products/update", content | fields)

    def level(self, sku, location, units, seconds):
        ids = {"inventory_item_id": number_of(sku) + 2, "location_id": location}
        return self.deliver("inventory_levels/update", ids | {"available": units, "updated_at": self.time(seconds)})

    def product_deletion(self, handle):
        return self.deliver("products/delete", {"id": number_of(handle)})

    def rows(self, order):
        """Quantities are as ordered, and the order's own cells stand on its first row."""
        created = f"{moment(order.created).astimezone(_SHOP_ZONE):%Y-%m-%d %H:%M:%S %z}"
        cancelled = created if order.status == "cancelled" else ""
        head = {"Financial Status": self._status(order), "Cancelled at": cancelled, "Id": self.order_id(order)}
        for sku, units in order.lines.items():
            line = {
                "Lineitem quantity": units,
                "Lineitem name": sku.title(),
                "Lineitem price": PRICE,
                "Lineitem sku": sku,
            }
            yield {"Name": self.basket_id(order), "Email": order.email, "Created at": created} | line | head
            head = {}

    def _status(self, order):
        paid = "partially_refunded" if order.refunds else "paid"
        return {"paid": paid, "unpaid": "expired", "cancelled": "voided"}[order.status]


class WooCommerce(_Platform):
    name = "woocommerce"

    def __init__(self, renumbered=False):
        self.renumbered = renumbered

    def order_id(self, order):
        return order.number + self.renumbered

    def basket_id(self, order):
        return str(order.number)

    def time(self, seconds):
        return moment(seconds).replace(tzinfo=None).isoformat()

    def order(self, order, topic="order.updated"):
        lines = [
            {
                "id": number_of(sku) + 1,
                "name": sku.title(),
                "sku": sku,
                "product_id": number_of(sku.split("-")[0]),
                "variation_id": number_of(sku) if "-" in sku else 0,
                "quantity": units,
                "total": f"{PRICE * units:.2f}",
            }
            for sku, units in order.lines.items()
        ]
        content = {
            "id": self.order_id(order),
            "number": self.basket_id(order),
            "status": self._status(order),
            "date_created_gmt": self.time(order.created),
            "date_modified_gmt": self.time(order.changed),
            "customer_id": order.customer or 0,
            "billing": {"email": order.email},
            "line_items": lines,
            "refunds": [{"id": nth + 1, "total": "-1.00"} for nth in range(len(order.refunds))],
        }
        return self.deliver(topic, content)

    def deletion(self, order):
        return self.deliver("order.deleted", {"id": self.order_id(order)})

    def restoration(self, order):
        return self.order(order, "order.restored")

    def customer(self, number, email, seconds):
        content = {"id": number, "email": email, "billing": {"email": email}, "date_modified_gmt": self.time(seconds)}
        return self.deliver("customer.updated", content)

    def customer_deletion(self, number):
        return self.deliver("customer.deleted", {"id": number})

    def product(self, sku, seconds, topic="product.updated", **fields):
        """A SKU with a hyphen is a variation's, and starts with its parent's."""
        parent, _, option = sku.partition("-")
        content = {
            "id": number_of(sku),
            "type": "variation" if option else "simple",
            "parent_id": number_of(parent) if option else 0,
            "sku": sku,
            "name": sku.title(),
            "status": "publish",
            "stock_status": "instock",
            "price": str(PRICE),
            "permalink": f"https://shop.example/{sku}",
            "categories": [] if option else [{"name": "Tea &amp; Coffee"}, {"name": "Sale"}],
            "images": [{"src": f"https://shop.example/{sku}.jpg"}],
            "date_modified_gmt": self.time(seconds),
        }
        return self.deliver(topic, content | fields)

    def product_deletion(self, sku):
        return self.deliver("product.deleted", {"id": number_of(sku)})

    def rows(self, order):
        """Quantities are net of refunds, and times are the shop's, to the minute and without a zone."""
        for sku in order.lines:
            yield {
                "Order Number": order.number,
                "Order Status": self._status(order).title(),
                "Order Date": f"{moment(order.created).astimezone(_SHOP_ZONE):%Y-%m-%d %H:%M}",
                "Email (Billing)": order.email,
                "SKU": sku,
                "Item Name": sku.title(),
                "Quantity (- Refund)": order.kept(sku),
                "Item Cost": PRICE,
            }

    def _status(self, order):
        return {"paid": "processing", "unpaid": "failed", "cancelled": "cancelled"}[order.status]


SHOPIFY, WOOCOMMERCE = Shopify(), WooCommerce()
