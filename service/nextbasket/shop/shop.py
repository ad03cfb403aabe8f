"""All that a worker knows about the shop as a whole. It outlives any one model."""

from nextbasket.shop.catalogue import Catalogue
from nextbasket.shop.item_table import ItemTable
from nextbasket.shop.market import Market


class Shop:
    def __init__(self) -> None:
        self.items = ItemTable()
        self.market = Market(self.items)
        self.catalogue = Catalogue(self.items)
