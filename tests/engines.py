"""Running engines."""

import pytest

from tests.stores import opened


@pytest.fixture
async def engine(store_url):
    """Without a model, on a single Redis and then on a cluster."""
    async with opened(store_url) as running:
        yield running


@pytest.fixture
async def other_worker(store_url):
    async with opened(store_url) as running:
        yield running
