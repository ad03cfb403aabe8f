"""The fields that we read of Shopify's webhook bodies, under Shopify's names."""

from datetime import datetime

from msgspec import UNSET, Struct, UnsetType

from nextbasket.platforms.bodies import Amount, Number


class Customer(Struct):
    id: Number | None = None
    email: str | None = None
    phone: str | None = None
    updated_at: datetime | None = None
    line_items: None = None  # the topic is not signed, and an order has an id and an email too


class DiscountAllocation(Struct):
    amount: Amount = 0


class LineItem(Struct):
    id: Number = 0
    sku: str | None = None
    name: str | None = None
    variant_id: Number | None = None
    product_id: Number | None = None
    quantity: Amount = 1
    current_quantity: Amount | None = None
    price: Amount | None = None
    total_discount: Amount | None = None
    discount_allocations: list[DiscountAllocation] | None = None  # its own discounts, and its share of the order's
    variant_inventory_management: str | UnsetType | None = UNSET  # null: not tracked


class RefundLineItem(Struct):
    line_item_id: Number
    quantity: Amount
    line_item: LineItem | None = None


class Refund(Struct):
    id: Number
    order_id: Number | None = None
    created_at: datetime | None = None
    refund_line_items: list[RefundLineItem] | None = None


class Order(Struct):
    id: Number
    name: str
    created_at: datetime
    line_items: list[LineItem]
    updated_at: datetime | None = None
    cancelled_at: datetime | None = None
    financial_status: str | None = None
    test: bool | None = None
    email: str | None = None
    phone: str | None = None
    customer: Customer | None = None
    location_id: Number | None = None
    refunds: list[Refund] | None = None


class Variant(Struct):
    id: Number
    sku: str | None = None
    title: str | None = None
    price: Amount | None = None
    image_id: Number | None = None
    updated_at: datetime | None = None
    inventory_item_id: Number | None = None
    inventory_quantity: Amount | None = None
    inventory_policy: str | None = None
    inventory_management: str | UnsetType | None = UNSET  # null: not tracked. Newer API versions leave it out


class VariantReference(Struct):
    admin_graphql_api_id: str


class Image(Struct):
    id: Number | None = None
    src: str | None = None


class Category(Struct):
    name: str | None = None
    full_name: str | None = None


class Product(Struct):
    id: Number
    title: str
    updated_at: datetime
    variants: list[Variant]  # the first hundred
    variant_gids: list[VariantReference] | None = None  # all of them
    handle: str | None = None
    vendor: str | None = None
    product_type: str | None = None
    category: Category | None = None
    status: str = "active"
    published_at: datetime | UnsetType | None = UNSET
    image: Image | None = None
    images: list[Image] | None = None


class InventoryLevel(Struct):
    inventory_item_id: Number
    location_id: Number
    updated_at: datetime
    available: Amount | None = None  # null: not tracked


class InventoryItem(Struct):
    id: Number
    updated_at: datetime
    tracked: bool


class Merge(Struct):
    admin_graphql_api_customer_kept_id: str
    admin_graphql_api_customer_deleted_id: str
    status: str


class Redaction(Struct):
    customer: Customer
    orders_to_redact: list[Number] | None = None
