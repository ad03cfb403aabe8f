"""Finding items by words."""

import asyncio

from nextbasket.shop.catalogue import ItemFacts
from nextbasket.shop.shop import Shop

_ITEMS_A_TURN = 1_000


async def search_items(shop: Shop, text: str, limit: int) -> list[ItemFacts]:
    """Items whose id, name and category together hold every word, best sellers first."""
    words = set(text.casefold().split())
    found: dict[str, ItemFacts] = {}
    for start in range(0, len(shop.items), _ITEMS_A_TURN):
        for item_id in shop.items.item_ids[start : start + _ITEMS_A_TURN]:
            facts = shop.catalogue.get(item_id) or ItemFacts(item_id)
            known = f"{item_id} {facts.name or ''} {facts.category or ''}".casefold()
            if all(word in known for word in words):
                found[item_id] = facts
        await asyncio.sleep(0)  # a large catalogue must not hold up recommendations
    return [found[shop.items.item_ids[row]] for row in shop.market.best(shop.items.known(found), limit).tolist()]
