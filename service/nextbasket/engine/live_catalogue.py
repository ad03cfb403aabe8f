"""Keeps a worker's copy of the catalogue up to date."""

from nextbasket.shop.catalogue import Catalogue
from nextbasket.store.items import Cursor, Items


class LiveCatalogue:
    def __init__(self, catalogue: Catalogue, stored: Items) -> None:
        self._catalogue, self._stored = catalogue, stored
        self._cursor = Cursor()
        self._read_again: set[str] | None = None  # while the whole catalogue is read anew, the ids that have come

    async def follow(self) -> None:
        """If Redis was emptied or went back, the old facts serve until all are read anew, and only then are dropped."""
        async for page in self._stored.pages(self._cursor):
            if page.restarted:
                self._read_again = set()
            item_ids = self._catalogue.load(page.packed) if page.packed else []
            if self._read_again is not None:
                self._read_again.update(item_ids)
            self._cursor = page.cursor
        if self._read_again is not None:
            self._catalogue.keep_only(self._read_again)
            self._read_again = None
