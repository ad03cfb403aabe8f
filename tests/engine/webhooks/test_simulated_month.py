import os

import pytest

from tests.deliveries import SHOPIFY, WooCommerce, bought
from tests.simulated_shop import SimulatedShop
from tests.stores import assert_sound, opened

# More with, say, SIMULATED_SHOPS=50.
SEEDS = range(int(os.environ.get("SIMULATED_SHOPS", "1")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("platform", [SHOPIFY, WooCommerce(renumbered=True)], ids=lambda platform: platform.name)
async def test_a_shuffled_and_doubled_month_and_an_export_end_in_the_true_state(redis_url, tmp_path, platform, seed):
    shop = SimulatedShop(platform, seed, steps=150)
    async with opened(redis_url) as engine, opened(redis_url) as other_worker:
        await shop.deliver([engine, other_worker])
        assert await bought(engine) != shop.truth()

        await platform.import_export(engine, tmp_path, *shop.exported(), overwrite=True)
        assert await bought(engine) == shop.truth()
        await assert_sound(engine)

        aliases = {f"gid://{platform.name}/Customer/{number}": email for number, email in shop.emails.items()}
        assert (await engine.webhooks.aliases.resolve(aliases)).items() <= aliases.items()
        links = repr([batch async for batch in engine.store.links.all()])
        assert not [email for email in shop.gone if email in links]
