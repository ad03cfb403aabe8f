"""A platform's own ids, spelled as Shopify spells them: `gid://shopify/Customer/17`."""

from typing import Literal, get_args

Platform = Literal["shopify", "woocommerce"]
PLATFORMS: tuple[Platform, ...] = get_args(Platform)
Kind = Literal["Customer", "Order", "Product", "ProductVariant", "InventoryItem"]
PREFIX = "gid://"


def alias(platform: Platform, kind: Kind, number: int | str) -> str:
    return f"{PREFIX}{platform}/{kind}/{number}"


def number_of(alias: str) -> str:
    return alias.rpartition("/")[2]


def platform_of(alias: str) -> str:
    return alias.removeprefix(PREFIX).partition("/")[0]


def kind_of(alias: str) -> str:
    return alias.rpartition("/")[0].rpartition("/")[2]
