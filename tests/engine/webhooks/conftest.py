import pytest

from tests.deliveries import SHOPIFY, WOOCOMMERCE
from tests.stores import opened


@pytest.fixture(params=[SHOPIFY, WOOCOMMERCE], ids=lambda platform: platform.name)
def platform(request):
    return request.param


@pytest.fixture
async def engine(redis_url):
    """On a single Redis. The tests that name `store_url` also run on a cluster."""
    async with opened(redis_url) as running:
        yield running
