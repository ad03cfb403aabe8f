"""Experiments replayed on recorded orders, where the true lift is known, and looked at every day."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nextbasket.arrays import Doubles, Integers, Records
from nextbasket.customers.baskets import DAY_US
from nextbasket.customers.exposures import Exposure
from nextbasket.experiments.adjustment import capped, covariates_of, expected_amounts
from nextbasket.experiments.analysis import compare
from nextbasket.experiments.experiment import Experiment
from nextbasket.experiments.outcomes import OUTCOME, Order, outcome_of
from nextbasket.experiments.results import Lift, Metric
from nextbasket.experiments.statistics import ERROR_RATE, Comparison, root_mean, sizes_mismatch

DAYS, ARRIVAL_DAYS = 28, 14


@dataclass
class Cohort:
    """Customers who are first exposed on a random one of the first days, and what they then bought."""

    earlier: Records  # their outcomes, of which the part before the exposure is used
    orders: Integers  # (days, customers), as is the next
    revenue: Doubles

    @classmethod
    def of(cls, histories: Sequence[Sequence[Order]], start_us: int, random: np.random.Generator) -> "Cohort":
        experiment, earlier = Experiment("", "", (), start_us), []
        orders, revenue = np.zeros((DAYS, len(histories)), np.int64), np.zeros((DAYS, len(histories)))
        for customer, history in enumerate(histories):
            exposure = Exposure(0, start_us + int(random.integers(ARRIVAL_DAYS)) * DAY_US)
            earlier.append(outcome_of(experiment, exposure, history))
            for order in history:
                if exposure.precedes(order.timestamp_us) and (day := (order.timestamp_us - start_us) // DAY_US) < DAYS:
                    orders[day, customer] += 1
                    revenue[day, customer] += order.revenue or 0
        return cls(np.array(earlier, OUTCOME), orders, revenue)

    def looks(self) -> Iterator[tuple[Integers, Records]]:
        """At the end of each day: who has been exposed, and their outcomes."""
        outcomes = self.earlier.copy()
        for day, totals in enumerate(zip(self.orders.cumsum(0), self.revenue.cumsum(0), strict=True)):
            outcomes["orders"], outcomes["revenue"] = totals
            exposed = np.flatnonzero(outcomes["exposure_day"] <= day)
            yield exposed, outcomes.take(exposed)


@dataclass
class IdenticalArms:
    """Shares of the experiments in which this happened at any look."""

    claimed: float
    claimed_by_fixed_test: float  # by the usual 1.96 standard errors
    flagged: float  # for the arms' sizes
    narrowing: float  # of the last look's interval, by earlier spending


def identical_arms(
    cohort: Cohort, metric: Metric, share: float, experiments: int, random: np.random.Generator
) -> IdenticalArms:
    """The steps of `analysis.compare`, of which the regression is blind to the arms and so is done once a day."""
    treated = random.random((experiments, len(cohort.earlier))) < share
    claimed, claimed_by_fixed_test, flagged = np.zeros((3, experiments), bool)
    for exposed, outcomes in cohort.looks():
        amounts, orders = capped(outcomes[metric]), capped(outcomes["orders"]).sum()
        expected = expected_amounts(amounts, covariates_of(outcomes))
        for number, in_arm in enumerate(treated[:, exposed]):
            size = int(np.count_nonzero(in_arm))
            flagged[number] |= sizes_mismatch([len(in_arm) - size, size], [1 - share, share])
            if amounts.any() and 0 < size < len(in_arm):
                arm, control = root_mean(amounts, expected, in_arm), root_mean(amounts, expected, ~in_arm)
                claimed[number] |= not covers(Comparison(arm, control, orders, ERROR_RATE).lift(), 0)
                errors = abs(arm.value - control.value) / np.sqrt(arm.variance + control.variance)
                claimed_by_fixed_test[number] |= errors > 1.96
    narrowing = 1 - np.std(amounts - expected) / np.std(amounts)
    return IdenticalArms(claimed.mean(), claimed_by_fixed_test.mean(), flagged.mean(), narrowing)


def planted(cohort: Cohort, metric: Metric, lift: float, random: np.random.Generator) -> list[Lift]:
    """One experiment's daily lifts. In half of the customers, each order is doubled with the chance `lift`."""
    earlier = cohort.earlier.copy()
    earlier["arm"] = random.integers(2, size=len(earlier))
    extra = random.binomial(cohort.orders * earlier["arm"], lift)
    revenue = cohort.revenue * (1 + extra / np.maximum(cohort.orders, 1))
    comparisons = (compare(each, metric, 2) for _, each in Cohort(earlier, cohort.orders + extra, revenue).looks())
    return [found[1].lift() for found in comparisons if found]


def covers(lift: Lift, truth: float) -> bool:
    return lift.low <= truth and (lift.high is None or truth <= lift.high)
