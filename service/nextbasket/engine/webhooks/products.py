"""Products and stock: the product's link changes first, then its variants' links, then the catalogue."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from nextbasket.engine.clock import now_us
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.webhooks import product_links as rules
from nextbasket.engine.webhooks import trash
from nextbasket.platforms.events import IgnoredError, ProductChanged, ProductDeleted, SoldVariant, StockChanged, Variant
from nextbasket.shop.item import ItemFacts
from nextbasket.store.link_types import InventoryLink, ProductLink, SharedSku
from nextbasket.store.store import Store


class ProductEvents:
    def __init__(self, store: Store, live_shop: LiveShop) -> None:
        self._links, self._items, self._live_shop = store.links, store.items, live_shop

    async def change(self, change: ProductChanged) -> None:
        described = {variant.alias: variant for variant in change.variants}
        stocked = {variant.inventory_alias: variant.alias for variant in change.variants if variant.inventory_alias}
        await self._links.edit(InventoryLink, stocked, lambda alias, _: InventoryLink(stocked[alias]))
        product = await self._edit(
            change.alias, lambda link: rules.with_product(link, change, now_us()), change.updated_us
        )

        def update(alias: str, old: ProductLink) -> ProductLink:
            new = rules.with_variant(old, described[alias], change, now_us()) if alias in described else old
            return rules.versioned(
                old, new if alias == change.alias else rules.under(new, alias, product), change.updated_us
            )

        variants = await self._links.edit(ProductLink, product.variants, update)
        if not change.family:  # of a variation's siblings, only those that share its SKU matter
            item_ids = {variants[alias].item_id for alias in described}
            variants = {alias: link for alias, link in variants.items() if link.item_id in item_ids}
        current = {alias: each for alias, each in described.items() if variants[alias].updated_us == change.updated_us}
        await self._publish(variants, product, current)

    async def delete(self, deletion: ProductDeleted) -> None:
        def update(link: ProductLink) -> ProductLink:
            return replace(link, trash=trash.deleted(link.trash, deletion.trashed_by, now_us()))

        product = await self._edit(deletion.alias, update)
        variants = await self._follow(deletion.alias, product) | {deletion.alias: product}
        if not any(link.item_id for link in variants.values()):
            raise IgnoredError("unknown_item")
        await self._publish(variants)

    async def change_stock(self, change: StockChanged) -> None:
        alias = (await self._links.get(InventoryLink, change.alias)).variant_alias or change.alias
        if not change.item_id and not (await self._links.get(ProductLink, alias)).item_id:
            raise IgnoredError("unknown_item")
        await self._publish(
            {alias: await self._edit(alias, lambda link: rules.with_stock(link, change), change.updated_us)}
        )

    async def learn(self, sold: Sequence[SoldVariant], ordered_us: int) -> None:
        """An order's lines give aliases and names to the variants that no other delivery has shown."""
        known = await self._links.read(ProductLink, (variant.alias for variant in sold))
        new = {each.alias: each for each in sold if rules.with_sale(known[each.alias], each) != known[each.alias]}
        if not new:
            return
        await self._items.name_from_orders([ItemFacts(variant.item_id, variant.name) for variant in new.values()])
        families: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for variant in new.values():
            families[variant.product_alias][variant.alias] = ordered_us
        products = await self._links.edit(
            ProductLink, families, lambda alias, link: rules.with_variants(link, families[alias])
        )

        def update(alias: str, link: ProductLink) -> ProductLink:
            product_alias = new[alias].product_alias
            link = rules.with_sale(link, new[alias])
            return link if alias == product_alias else rules.under(link, alias, products[product_alias])

        await self._publish(await self._links.edit(ProductLink, new, update))

    async def _edit(self, alias: str, change: Callable[[ProductLink], ProductLink], updated_us: int = 0) -> ProductLink:
        return await self._links.edit_one(ProductLink, alias, lambda old: rules.versioned(old, change(old), updated_us))

    async def _follow(self, product_alias: str, product: ProductLink) -> dict[str, ProductLink]:
        def update(alias: str, old: ProductLink) -> ProductLink:
            return rules.versioned(old, rules.under(old, alias, product), 0)

        return await self._links.edit(ProductLink, product.variants.keys() - {product_alias}, update)

    async def _publish(
        self,
        variants: Mapping[str, ProductLink],
        product: ProductLink | None = None,
        described: Mapping[str, Variant] = {},
    ) -> None:
        """Variants that share a SKU are one item, which is available if one of them is."""
        facts: dict[str, ItemFacts] = {}
        versions: dict[str, int] = {}
        for link in variants.values():
            if link.former_item_id:
                facts[link.former_item_id] = ItemFacts(link.former_item_id, available=False)
                versions[link.former_item_id] = link.version
        for alias, link in variants.items():
            if not link.item_id:
                continue
            item = rules.availability(link).over(described[alias].facts if alias in described else None)
            if product and product.family:
                item = replace(item, group=product.family.group, categories=product.family.categories)
            if (other := facts.get(link.item_id)) and other.available:
                item = other.over(item)
            facts[link.item_id] = replace(item.over(other), item_id=link.item_id)
            versions[link.item_id] = max(link.version, versions.get(link.item_id, 0))
        sold_elsewhere = await self._sold_elsewhere(variants, facts)
        by_version: defaultdict[int, list[ItemFacts]] = defaultdict(list)
        for item_id, item in facts.items():
            if item.given() and item_id not in sold_elsewhere:
                by_version[versions[item_id]].append(item)
        for version, items in by_version.items():
            await self._items.update(items, modified_us=max(1, version))
        await self._live_shop.see_items()

    async def _sold_elsewhere(self, variants: Mapping[str, ProductLink], facts: Mapping[str, ItemFacts]) -> set[str]:
        """The items that these variants would take off sale, while another product's variant has the SKU in stock."""
        aliases: defaultdict[str, list[str]] = defaultdict(list)
        for alias, link in variants.items():
            aliases[link.item_id or ""].append(alias)

        def update(item_id: str, sku: SharedSku) -> SharedSku:
            return SharedSku(tuple(dict.fromkeys((*sku.variant_aliases, *aliases[item_id]))))

        skus = await self._links.edit(SharedSku, facts, update)
        off_sale = {item_id: sku.variant_aliases for item_id, sku in skus.items() if facts[item_id].available is False}
        others = await self._links.read(ProductLink, set().union(*off_sale.values()).difference(variants))
        return {
            item_id
            for item_id, sharing in off_sale.items()
            if any(rules.sells(others[alias], item_id) for alias in sharing if alias in others)
        }
