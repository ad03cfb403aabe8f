"""All that a worker knows about the shop as a whole. It outlives any one model."""

from nextbasket.core.catalogue import Catalogue
from nextbasket.core.item_table import ItemTable
from nextbasket.core.market import Market


class Shop:
    def __init__(self) -> None:
        self.items = ItemTable()
        self.market = Market(self.items)
        self.catalogue = Catalogue(self.items)
