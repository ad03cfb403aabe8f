"""Keeps one shop's orders out of another shop's store."""

from collections.abc import Collection

from nextbasket.engine.engine import Engine
from nextbasket.errors import NextbasketError

# A few orders may well be of new products only, and a few stored baskets are someone's trial.
_SIZEABLE_FILE_BASKETS = 50
_HISTORY_BASKETS = 10


class OtherShopError(NextbasketError):
    """An order file seems to belong to another store."""


async def require_same_shop(engine: Engine, item_ids: Collection[str], baskets: int) -> None:
    """Takes a file's products, and how many baskets it has."""
    if baskets < _SIZEABLE_FILE_BASKETS or (stored := (await engine.store_info()).baskets) < _HISTORY_BASKETS:
        return
    shop = engine.live_shop.shop
    if not shop.market.sold(shop.items.known(item_ids)).any():
        raise OtherShopError(
            f"None of this file's {len(item_ids):,} products is in any of the store's {stored:,} baskets, so nothing "
            "was imported. For another shop, choose another --data-dir or --redis-url. For this shop, check that "
            "the file has the same kind of product id as before, or pass --same-shop."
        )
