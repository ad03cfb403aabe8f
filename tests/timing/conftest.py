import pytest

from nextbasket_training.timeline import timeline
from nextbasket_training.timing.pipeline import with_timing
from tests.shops import Served
from tests.timing.subscribers import DAYS, order, subscribers


@pytest.fixture(scope="session")
def subscription_bundle(released_bundle):
    """One basket is dated five years too late, which must not make all the others look lost."""
    return with_timing(released_bundle, timeline([*subscribers(), ("typo", [order(DAYS + 5 * 365, coffee=1)])]))


@pytest.fixture(scope="session")
def prior_bundle(released_bundle):
    return with_timing(released_bundle, timeline(subscribers(customers=8)))


@pytest.fixture
def serving(subscription_bundle):
    """Serves the subscribers and these customers too, on the day after the last order."""

    def serve(bundle=subscription_bundle, **histories):
        served = Served(bundle, [*subscribers(customers=60), *histories.items()])
        served.now_us = order(DAYS).timestamp_us
        return served

    return serve
