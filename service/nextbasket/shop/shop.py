"""All that a worker knows about the shop as a whole. It outlives any one model."""

from collections.abc import Sequence

from nextbasket.arrays import Indices, Mask
from nextbasket.shop.catalogue import Catalogue
from nextbasket.shop.item import ItemFacts
from nextbasket.shop.item_table import ItemTable
from nextbasket.shop.market import Market


class Shop:
    def __init__(self) -> None:
        self.items = ItemTable()
        self.catalogue = Catalogue(self.items)
        self.market = Market(self.items, self.catalogue.relations)

    @property
    def version(self) -> tuple[int, int, int]:
        """Moves with every change to the counts, the catalogue or the order of equal sellers."""
        return self.market.version, self.catalogue.version, self.items.version

    def adopt(self, items: Sequence[ItemFacts]) -> None:
        """Takes the items of the bundle that serves, best sellers first: for facts not set, and to break ties."""
        self.catalogue.set_defaults(items)
        self.items.prefer([item.item_id for item in items])

    def on_sale(self, rows: Indices) -> Mask:
        """Sold or listed. A worker also has rows for the items of cancelled baskets, and of other models."""
        on_sale: Mask = self.market.sold(rows) | self.catalogue.listed[rows]
        return on_sale
