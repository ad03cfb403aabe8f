import pytest

from nextbasket.experiments.experiment import Arm
from tests.stores import opened

ARMS = Arm("none", 0.5, hold_out=True), Arm("shown", 0.5, strategy="frequency")


@pytest.fixture
async def engine(store_url, models_dir):
    """With the experiment `test` running."""
    async with opened(store_url, models_dir) as running:
        await running.experiments.start("test", ARMS)
        yield running


@pytest.fixture
async def experiment(engine):
    return (await engine.store.experiments.all())[0]
