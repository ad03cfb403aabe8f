"""The benchmark's experiments, on an invented shop of mostly rare buyers with skewed orders."""

import numpy as np
import pytest

from benchmarks.experiments.simulation import DAYS, Cohort, covers, identical_arms, planted
from nextbasket.customers.baskets import DAY_US
from nextbasket.experiments.outcomes import Order
from nextbasket.experiments.statistics import sizes_mismatch

EARLIER_DAYS = 120


@pytest.fixture(scope="module")
def cohort():
    random, days, histories = np.random.default_rng(1), EARLIER_DAYS + DAYS, []
    for rate_per_day, usual_order in zip(random.gamma(0.7, 0.1, 800), random.lognormal(3, 0.5, 800), strict=True):
        times = random.integers(days * DAY_US, size=random.poisson(rate_per_day * days))
        histories.append([Order(int(time), usual_order * random.lognormal(0, 0.7)) for time in times])
    return Cohort.of(histories, EARLIER_DAYS * DAY_US, random)


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_daily_looks_at_identical_arms_seldom_claim_an_effect(cohort, share):
    found = identical_arms(cohort, "revenue", share, 200, np.random.default_rng(2))
    assert found.claimed <= 0.05 < found.claimed_by_fixed_test
    assert found.flagged <= 0.01
    assert found.narrowing > 0.2


def test_a_planted_lift_is_covered_and_found(cohort):
    random = np.random.default_rng(3)
    runs = [planted(cohort, "revenue", 0.5, random) for _ in range(20)]
    assert sum(all(covers(look, 0.5) for look in run) for run in runs) >= 19
    assert sum(run[-1].low > 0 for run in runs) >= 15
    assert np.mean([run[-1].estimate for run in runs]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("sizes", "shares", "flagged"),
    [
        ([0, 0], [0.5, 0.5], False),
        ([5_080, 4_920], [0.5, 0.5], False),
        ([5_300, 4_700], [0.5, 0.5], True),
        ([100, 45], [0.5, 0.5], True),
        ([95, 905], [0.1, 0.9], False),
    ],
)
def test_sizes_are_flagged_where_chance_does_not_explain_them(sizes, shares, flagged):
    assert sizes_mismatch(sizes, shares) == flagged
