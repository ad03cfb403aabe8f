"""The fields that we read of WooCommerce's webhook bodies, under WooCommerce's names."""

from datetime import datetime

from msgspec import Struct

from nextbasket.platforms.bodies import Amount, Number


class Address(Struct):
    email: str | None = None
    phone: str | None = None


class Customer(Struct):
    id: Number
    email: str | None = None
    billing: Address | None = None
    date_created_gmt: datetime | None = None
    date_modified_gmt: datetime | None = None


class LineItem(Struct):
    quantity: Amount
    id: Number = 0
    sku: str | None = None
    name: str | None = None
    product_id: Number | None = None
    variation_id: Number | None = None
    total: Amount | None = None  # after discounts, before tax
    price: Amount | None = None


class Refund(Struct):
    id: Number


class Order(Struct):
    id: Number
    number: str | int
    status: str
    date_created_gmt: datetime
    line_items: list[LineItem]
    date_modified_gmt: datetime | None = None
    customer_id: Number | None = None
    billing: Address | None = None
    refunds: list[Refund] | None = None


class Category(Struct):
    name: str


class Image(Struct):
    src: str | None = None


class Product(Struct):
    """Or a variation of one."""

    id: Number
    date_modified_gmt: datetime
    type: str | None = None
    parent_id: Number | None = None
    sku: str | None = None
    name: str | None = None
    status: str = "publish"
    stock_status: str = "instock"
    price: str | Amount | None = None  # empty where it has none
    permalink: str | None = None
    categories: list[Category] | None = None
    image: Image | None = None
    images: list[Image] | None = None
    variations: list[Number] | None = None
