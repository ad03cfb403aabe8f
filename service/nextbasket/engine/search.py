"""Finding items by words."""

import asyncio

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.shop.catalogue import BLOCK_ROWS
from nextbasket.shop.item import ItemFacts
from nextbasket.shop.shop import Shop

_BLOCKS_A_TURN = 16  # a large catalogue must not hold up recommendations


class _Text:
    """Items' ids, names and categories as one run of bytes, which numpy searches much faster than `str.find` does."""

    def __init__(self, items: list[ItemFacts]) -> None:
        lines = [
            f"{item.item_id} {item.name or ''} {' '.join(item.all_categories)} ".casefold().encode() for item in items
        ]
        self._ends = np.cumsum([len(line) for line in lines], dtype=np.int32)
        self._bytes = np.frombuffer(b"".join(lines), np.uint8)

    def __len__(self) -> int:
        return len(self._ends)

    def holding(self, words: list[bytes]) -> Indices:
        """The positions of the items that hold every word."""
        found = np.ones(len(self), bool)
        for word in words:
            found &= self._holds(word)
            if not found.any():
                break
        return found.nonzero()[0]

    def _holds(self, word: bytes) -> Mask:
        text, room = self._bytes, max(len(self._bytes) - len(word) + 1, 0)
        starts = ((text[:room] == word[0]) & (text[len(word) - 1 :] == word[-1])).nonzero()[0]
        for offset in range(1, len(word) - 1):
            if not len(starts):
                break
            starts = starts.compress(text[offset:].take(starts) == word[offset])
        holds = np.zeros(len(self), bool)
        holds[self._ends.searchsorted(starts.astype(np.int32), side="right")] = True
        return holds


class ItemSearch:
    """A block's text is made when a search first needs it, and again after one of its items has changed."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._blocks: dict[int, _Text] = {}

    async def find(self, text: str, limit: int) -> list[ItemFacts]:
        """Items whose id, name and categories together hold every word, best sellers first."""
        catalogue, market = self._shop.catalogue, self._shop.market
        words = sorted({word.encode() for word in text.casefold().split()}, key=len, reverse=True)
        # A common word is found among the best sellers, and then no other item can come first.
        leaders = market.leaders()
        rows = self._existing(leaders[_Text(catalogue.of_rows(leaders.tolist())).holding(words)])
        if len(rows) < limit and len(leaders) < len(self._shop.items):
            rows = market.best(self._existing(await self._scan(words)), limit)
        return catalogue.of_rows(rows[:limit].tolist())

    def _existing(self, rows: Indices) -> Indices:
        """A worker also has rows for items that were removed, or whose only baskets were cancelled."""
        existing = self._shop.catalogue.listed.take(rows)
        existing[~existing] = self._shop.market.sold(rows[~existing])
        return rows[existing]

    async def _scan(self, words: list[bytes]) -> Indices:
        catalogue, found = self._shop.catalogue, []
        for block, start in enumerate(range(0, len(self._shop.items), BLOCK_ROWS)):
            rows = range(start, min(start + BLOCK_ROWS, len(self._shop.items)))
            stale = block in catalogue.changed_blocks or len(self._blocks.get(block, ())) != len(rows)
            if stale:
                self._blocks[block] = _Text(catalogue.of_rows(rows))
                catalogue.changed_blocks.discard(block)
            found.append(start + self._blocks[block].holding(words))
            if stale or block % _BLOCKS_A_TURN == 0:
                await asyncio.sleep(0)
        return np.concatenate(found)
