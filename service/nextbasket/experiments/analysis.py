"""From the customers' outcomes to an experiment's result."""

import math

import numpy as np

from nextbasket.arrays import Doubles, Records
from nextbasket.experiments import wording
from nextbasket.experiments.adjustment import cap_of, capped, covariates_of, expected_amounts
from nextbasket.experiments.experiment import CONTROL, Arm, Experiment
from nextbasket.experiments.results import ArmResult, ExperimentResult, ExperimentSettings, Lift, Metric, Verdict
from nextbasket.experiments.statistics import ERROR_RATE, Comparison, root_mean, sizes_mismatch

_LEAST_PRICED = 0.8  # the share of orders that need a price for revenue to decide
_NEGLIGIBLE_LIFT = 0.01
_USUAL_LIFT = 0.05  # what to plan for while the estimate is smaller


def analyse(experiment: Experiment, outcomes: Records) -> ExperimentResult:
    """`outcomes` has an `OUTCOME` for each customer."""
    orders, priced_orders = int(outcomes["orders"].sum()), int(outcomes["priced_orders"].sum())
    if orders:
        has_prices = priced_orders > 0
    else:
        has_prices = bool(outcomes["year_revenue"].any() or not outcomes["year_orders"].any())
    metric: Metric = "revenue" if has_prices and priced_orders >= _LEAST_PRICED * orders else "orders"
    arms = [_totals(arm, outcomes[outcomes["arm"] == n], has_prices) for n, arm in enumerate(experiment.arms)]
    mismatch = sizes_mismatch([arm.customers for arm in arms], [arm.share for arm in arms])
    by_orders, by_revenue = compare(outcomes, "orders", len(arms)), compare(outcomes, "revenue", len(arms))
    sentences = []
    for number, arm in enumerate(arms[1:], 1):
        arm.orders_lift = by_orders[number].lift() if number in by_orders else None
        arm.revenue_lift = by_revenue[number].lift() if number in by_revenue else None
        lift, comparisons = (arm.revenue_lift, by_revenue) if metric == "revenue" else (arm.orders_lift, by_orders)
        arm.verdict, planned = "unreliable" if mismatch else verdict_of(lift), None
        if lift and arm.verdict == "too_early":
            planned = _lift_to_plan_for(lift)
            arm.more_customers_needed = _roughly(len(outcomes) * (comparisons[number].growth_to_show(planned) - 1))
        sentences.append(wording.sentence(arm, arms[CONTROL], metric, lift, planned, bool(experiment.stopped_us)))
    settings, cap = ExperimentSettings.of(experiment), cap_of(outcomes["revenue"])
    above_cap = int(np.count_nonzero(outcomes["revenue"] > cap))
    return ExperimentResult(
        experiment.name,
        settings.started_at,
        settings.stopped_at,
        metric,
        arms,
        revenue_cap=cap or None,
        sample_ratio_mismatch=mismatch,
        notes=wording.notes(metric, orders, priced_orders, cap, above_cap),
        summary=" ".join(dict.fromkeys(sentences)),
    )


def compare(outcomes: Records, metric: Metric, arm_count: int) -> dict[int, Comparison]:
    """Each arm against the control, by its number, where both have customers and either has bought."""
    amounts, orders = capped(outcomes[metric]), capped(outcomes["orders"])
    in_control = outcomes["arm"] == CONTROL
    if not amounts.any() or not in_control.any():
        return {}
    expected: Doubles = expected_amounts(amounts, covariates_of(outcomes))
    control = root_mean(amounts, expected, in_control)
    error_rate = ERROR_RATE / (arm_count - 1)  # Bonferroni's correction
    comparisons = {}
    for number in range(1, arm_count):
        in_arm = outcomes["arm"] == number
        if in_arm.any() and amounts[both := in_arm | in_control].any():
            arm = root_mean(amounts, expected, in_arm)
            comparisons[number] = Comparison(arm, control, float(orders[both].sum()), error_rate)
    return comparisons


def verdict_of(lift: Lift | None) -> Verdict:
    if lift and lift.low > 0:
        return "better"
    if not lift or lift.high is None:
        return "too_early"
    if lift.high < 0:
        return "worse"
    return "same" if max(-lift.low, lift.high) < _NEGLIGIBLE_LIFT else "too_early"


def _totals(arm: Arm, outcomes: Records, has_prices: bool) -> ArmResult:
    customers, orders, revenue = len(outcomes), int(outcomes["orders"].sum()), float(outcomes["revenue"].sum())
    return ArmResult(
        arm.name,
        arm.share,
        arm.hold_out,
        customers,
        buyers=int(np.count_nonzero(outcomes["orders"])),
        orders=orders,
        revenue=round(revenue, 6) if has_prices else None,
        orders_per_customer=orders / max(customers, 1),
        revenue_per_customer=revenue / max(customers, 1) if has_prices else None,
    )


def _lift_to_plan_for(lift: Lift) -> float:
    """The estimate's size, but no less than a usual lift, or half of the largest one that is still possible."""
    if lift.estimate is None or lift.high is None:
        return _USUAL_LIFT
    return max(abs(lift.estimate), min(_USUAL_LIFT, max(-lift.low, lift.high) / 2))


def _roughly(customers: float) -> int:
    """Two significant digits, and at least ten."""
    customers = max(customers, 10)
    return int(round(customers, 1 - int(math.log10(customers))))
