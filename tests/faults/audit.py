"""Compares a store with what its writers were told, and with a rebuild."""

from collections import Counter

from nextbasket.jobs.checking import check_store
from tests.stores import opened


async def audit(url, models_dir, expected):
    """Every count is zero in a sound store."""
    async with opened(url, models_dir) as engine:
        stored, paged = {}, Counter()
        async for user_id, baskets in engine.histories():
            stored |= {(user_id, basket.basket_id): (basket.timestamp_us, basket.items) for basket in baskets}
            page = await engine.history(user_id, limit=len(baskets) + 1)
            paged.update((user_id, basket.basket_id) for basket in page.baskets)
        report = await check_store(engine)
    kept = {key: content for key, content in expected.items() if content[1]}
    return {
        "baskets lost": len(kept.keys() - stored.keys()),
        "baskets doubled or back from cancellation": len(stored.keys() - kept.keys()),
        "baskets with other content": sum(stored[key] != kept[key] for key in kept.keys() & stored.keys()),
        "baskets not listed once": sum(paged[key] != 1 for key in stored.keys() | paged.keys()),
        "profiles unlike a rebuild": len(report.wrong_profiles),
        "counts unlike a rebuild": report.wrong_counts,
    }
