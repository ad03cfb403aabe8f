"""Shopify's deliveries about products and stock."""

from msgspec import UNSET

from nextbasket.platforms.aliases import alias
from nextbasket.platforms.bodies import card, decode, microseconds, usable_id, usable_text
from nextbasket.platforms.events import Family, IgnoredError, ProductChanged, StockChanged, Variant
from nextbasket.platforms.shopify import ids
from nextbasket.platforms.shopify import webhook_bodies as bodies
from nextbasket.shop.item import ItemFacts


def product_changed(body: bytes) -> ProductChanged:
    product = decode(body, bodies.Product)
    product_alias = alias("shopify", "Product", product.id)
    images = {image.id: image.src for image in product.images or ()}
    variants = tuple(_variant(product, variant, images) for variant in product.variants)
    listed = [variant.alias for variant in variants] + [
        each.admin_graphql_api_id for each in product.variant_gids or ()
    ]
    taxonomy = product.category or bodies.Category()
    family = Family(
        on_sale=product.status in ("active", "unlisted") and product.published_at is not None,
        variant_aliases=tuple(dict.fromkeys(listed)),
        group=usable_id(product.handle) or product_alias,
        categories=tuple(filter(None, map(usable_text, (product.product_type, taxonomy.full_name or taxonomy.name)))),
    )
    return ProductChanged(product_alias, microseconds(product.updated_at), variants, family)


def stock_changed(body: bytes) -> StockChanged:
    variant = decode(body, bodies.Variant)
    if not variant.updated_at or variant.inventory_quantity is None:
        raise IgnoredError("unreadable")
    variant_alias, item_id = alias("shopify", "ProductVariant", variant.id), usable_id(ids.item_id(variant.sku, None))
    return StockChanged(variant_alias, microseconds(variant.updated_at), _units(variant), tracked=True, item_id=item_id)


def level_changed(body: bytes) -> StockChanged:
    level = decode(body, bodies.InventoryLevel)
    return StockChanged(
        alias("shopify", "InventoryItem", level.inventory_item_id),
        microseconds(level.updated_at),
        level.available,
        str(level.location_id),
        tracked=level.available is not None,
    )


def tracking_changed(body: bytes) -> StockChanged:
    item = decode(body, bodies.InventoryItem)
    return StockChanged(alias("shopify", "InventoryItem", item.id), microseconds(item.updated_at), tracked=item.tracked)


def _variant(product: bodies.Product, variant: bodies.Variant, images: dict[int | None, str | None]) -> Variant:
    name = ids.variant_name(product.title, [variant.title or ""])
    first_image = product.image.src if product.image else next(iter(images.values()), None)
    attributes = card(
        url=product.handle and ids.product_url(product.handle),
        image=(variant.image_id and images.get(variant.image_id)) or first_image,
        brand=product.vendor,
    )
    price = variant.price if variant.price is not None and variant.price >= 0 else None
    inventory_number = variant.inventory_item_id
    return Variant(
        alias("shopify", "ProductVariant", variant.id),
        usable_id(ids.item_id(variant.sku, name)),
        ItemFacts("", name=usable_text(name), price=price, attributes=attributes),
        on_sale=True,
        units=_units(variant),
        tracked=None if variant.inventory_management is UNSET else bool(variant.inventory_management),
        inventory_alias=alias("shopify", "InventoryItem", inventory_number) if inventory_number else None,
    )


def _units(variant: bodies.Variant) -> float | None:
    return None if variant.inventory_policy == "continue" else variant.inventory_quantity
