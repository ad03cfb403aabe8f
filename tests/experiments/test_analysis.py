import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextbasket.experiments.analysis import analyse
from nextbasket.experiments.experiment import Arm, Experiment
from nextbasket.experiments.outcomes import OUTCOME, Outcome
from nextbasket.experiments.results import ExperimentResult

PLAIN = Arm("old", 0.5), Arm("new", 0.5)
USUAL = [0, 0, 10, 20, 30] * 200
MORE = [1.5 * spent for spent in USUAL]


def outcomes_of(*spending):
    """Takes, for each arm, what each customer spent in their one order: 0 for no order, None for one without prices."""
    rows = [
        Outcome(arm, 0, spent != 0, bool(spent), spent or 0, 0, 0, 0, 0)
        for arm, customers in enumerate(spending)
        for spent in customers
    ]
    return np.array(rows, OUTCOME)


def result_of(*spending, arms=PLAIN, stopped_us=None):
    return analyse(Experiment("test", "salt", arms, 0, stopped_us), outcomes_of(*spending))


def width(lift):
    return lift.high - lift.low


def test_figures_are_plain_means_and_a_lift_is_a_fraction_of_the_controls():
    result = result_of(USUAL, MORE)
    old, new = result.arms
    assert (old.customers, old.buyers, old.orders_per_customer, old.revenue_per_customer) == (1_000, 600, 0.6, 12)
    assert old.revenue_lift is None
    assert (new.revenue_lift.estimate, new.orders_lift.estimate) == pytest.approx((0.5, 0))
    assert new.verdict == "better"
    assert result.summary.startswith("Arm new helps: it raises revenue per customer by about 50% (+")


def test_an_arm_that_sells_less_hurts():
    assert result_of(MORE, USUAL).summary.startswith("Arm new hurts: it lowers revenue per customer by about 33% (-")


def test_a_held_out_arm_that_sells_less_means_that_the_control_helps():
    result = result_of(MORE, USUAL, arms=(Arm("shown", 0.5), Arm("none", 0.5, hold_out=True)))
    assert result.arms[1].verdict == "worse"
    assert result.summary.startswith("Arm shown helps: it raises revenue per customer by about 50%")
    assert result.summary.endswith("compared with showing nothing.")


def test_the_customers_still_needed_are_enough_to_show_the_lift():
    def result(repeats):
        return result_of([0, 0, 10, 20, 30] * repeats, [0, 0, 11, 22, 33] * repeats)

    early = result(100)
    needed = early.arms[1].more_customers_needed
    assert early.summary.startswith("It is too early")
    assert f"roughly {needed:,} more customers to show a change of 10%" in early.summary
    assert result(100 + needed // 10).arms[1].verdict == "better"
    assert result(100 + needed // 30).arms[1].verdict == "too_early"


def test_a_stopped_experiment_without_a_verdict_says_so():
    assert result_of(USUAL, USUAL, stopped_us=1).summary.startswith("It was stopped too early")


def test_arms_that_are_surely_alike_make_no_difference():
    assert result_of([10, 11] * 2_000, [10, 11] * 2_000).arms[1].verdict == "same"


def test_one_huge_order_shows_in_the_mean_but_neither_makes_nor_hides_a_lift():
    result = result_of(USUAL, [*USUAL, 1e6])
    assert result.arms[1].revenue_per_customer > 1_000
    assert result.arms[1].revenue_lift.estimate == pytest.approx(0, abs=0.01)
    assert (result.revenue_cap, result.arms[1].verdict) == (90, "too_early")
    assert "at most 90.00" in result.notes[0]
    assert result_of([*USUAL, 1e6], MORE).arms[1].verdict == "better"


def test_earlier_spending_narrows_the_interval_and_corrects_a_lucky_split():
    habits = np.random.default_rng(1).gamma(2, 10, (2, 500)) * [[1], [1.2]]
    outcomes = outcomes_of(*(habits * np.random.default_rng(2).uniform(0.8, 1.2, habits.shape)))
    experiment = Experiment("test", "salt", PLAIN, 0)
    unadjusted = analyse(experiment, outcomes).arms[1].revenue_lift
    outcomes["year_revenue"] = habits.ravel()
    adjusted = analyse(experiment, outcomes).arms[1].revenue_lift
    assert width(adjusted) < width(unadjusted) / 3
    assert abs(adjusted.estimate) < 0.02 < 0.1 < unadjusted.estimate


def test_more_arms_widen_each_interval():
    three = result_of(USUAL, USUAL, USUAL, arms=tuple(Arm(name, 1 / 3) for name in "abc"))
    assert width(three.arms[1].revenue_lift) > 1.05 * width(result_of(USUAL, USUAL).arms[1].revenue_lift)


def test_without_prices_the_result_goes_by_orders_and_says_why():
    result = result_of([0, 0, None] * 300, [0, None, None] * 300)
    new = result.arms[1]
    assert (result.metric, new.revenue_per_customer, new.revenue_lift) == ("orders", None, None)
    assert "raises orders per customer by about 100%" in result.summary
    assert result.notes[0].startswith("No order has prices")
    assert result_of([5, None] * 50, [5, None] * 50).notes[0].startswith("Only 100 of 200 orders have prices")


def test_arms_of_the_wrong_sizes_get_no_verdict():
    result = result_of(USUAL, MORE[:700])
    assert (result.sample_ratio_mismatch, result.arms[1].verdict) == (True, "unreliable")
    assert result.summary.startswith("Do not act on this result")


def test_an_arm_without_any_order_can_still_lose():
    assert result_of(USUAL, [0] * 1_000).arms[1].verdict == "worse"
    assert "by at least" in result_of([0] * 1_000, USUAL).summary


SPENDING = st.lists(st.sampled_from([0, 0, None, 0.01, 10, 25, 1e12]), max_size=4)


@given(SPENDING, SPENDING)
def test_a_handful_of_customers_gives_a_well_formed_result_and_no_verdict(old, new):
    result = result_of(old, new)
    assert msgspec.json.decode(msgspec.json.encode(result), type=ExperimentResult) == result  # no NaN or infinity
    assert result.arms[1].verdict == "too_early"
