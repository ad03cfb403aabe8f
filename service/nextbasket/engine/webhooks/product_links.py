"""How deliveries change the links of products and variants, and the item facts that follow. No I/O."""

from msgspec.structs import replace

from nextbasket.engine.webhooks import trash
from nextbasket.platforms.events import ProductChanged, SoldVariant, StockChanged, Variant
from nextbasket.shop.item import ItemFacts
from nextbasket.store.link_types import Level, ProductLink


def with_product(product: ProductLink, change: ProductChanged, now_us: int) -> ProductLink:
    listed = change.family.variant_aliases if change.family else [variant.alias for variant in change.variants]
    product = with_variants(product, dict.fromkeys(listed, change.updated_us))
    if not change.family:
        return product
    product = replace(product, trash=trash.after_change(product.trash, change.updated_us, change.restored_by, now_us))
    if change.updated_us < product.updated_us:
        return product
    return replace(product, family=change.family, updated_us=change.updated_us)


def with_variants(product: ProductLink, seen_us: dict[str, int]) -> ProductLink:
    return replace(product, variants=seen_us | product.variants)


def with_variant(link: ProductLink, variant: Variant, change: ProductChanged, now_us: int) -> ProductLink:
    link = replace(link, trash=trash.after_change(link.trash, change.updated_us, change.restored_by, now_us))
    if change.updated_us < link.updated_us:
        return link
    item_id = variant.item_id or link.item_id
    if item_id != link.item_id or change.updated_us > link.updated_us:
        link = replace(link, former_item_id=link.item_id if item_id != link.item_id else None)
    if not link.stock or link.stock.updated_us <= change.updated_us:
        link = replace(link, stock=Level(variant.units, change.updated_us))
    tracked = variant.tracked
    if tracked is None:
        tracked = True if (variant.units or 0) > 0 else link.tracked
    return replace(link, item_id=item_id, updated_us=change.updated_us, on_sale=variant.on_sale, tracked=tracked)


def with_sale(link: ProductLink, sold: SoldVariant) -> ProductLink:
    """An order's line fills in only what no delivery about the product has said."""
    tracked = False if sold.untracked and link.tracked is None else link.tracked
    return replace(link, item_id=link.item_id or sold.item_id, tracked=tracked)


def with_stock(link: ProductLink, change: StockChanged) -> ProductLink:
    old = link.levels.get(change.location) if change.location else link.stock
    if old and old.updated_us > change.updated_us:
        return link
    link = replace(link, item_id=link.item_id or change.item_id, tracked=change.tracked)
    if change.units is None:
        return link
    level = Level(change.units, change.updated_us)
    return (
        replace(link, levels=link.levels | {change.location: level}) if change.location else replace(link, stock=level)
    )


def under(link: ProductLink, alias: str, product: ProductLink) -> ProductLink:
    """A variant is withdrawn with its product, and when the product no longer lists it."""
    if product.version < link.product_version:
        return link
    family = product.family
    is_listed = not family or alias in family.variant_aliases or product.variants[alias] >= product.updated_us
    withdrawn = product.trash.since_us is not None or not is_listed or (family is not None and not family.on_sale)
    return replace(link, withdrawn=withdrawn, product_version=product.version)


def versioned(old: ProductLink, new: ProductLink, updated_us: int) -> ProductLink:
    """A version stays near the platform's time, so that it can be compared with an export's."""
    return old if new == old else replace(new, version=max(updated_us, old.version + 1))


def availability(link: ProductLink) -> ItemFacts:
    """Says nothing of a variant that only orders have shown."""
    assert link.item_id is not None
    limited = link.tracked is not False and (link.stock is None or link.stock.units is not None)
    lacking = tuple(sorted(place for place, level in link.levels.items() if limited and (level.units or 0) <= 0))
    units = _units(link) if limited else None
    if link.withdrawn or link.trash.since_us or link.on_sale is False or (units is not None and units <= 0):
        available: bool | None = False
    else:
        available = True if link.on_sale or units else None
    return ItemFacts(link.item_id, available=available, unavailable_at=lacking if link.levels else None)


def sells(link: ProductLink, item_id: str) -> bool:
    return link.item_id == item_id and availability(link).available is True


def _units(link: ProductLink) -> float | None:
    """The product's own sum, unless a location has reported since."""
    if link.levels and (
        not link.stock or link.stock.updated_us < max(each.updated_us for each in link.levels.values())
    ):
        return sum(max(0, level.units or 0) for level in link.levels.values())
    return link.stock.units if link.stock else None
