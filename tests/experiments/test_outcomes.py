import pytest

from nextbasket.customers.baskets import DAY_US, SECOND_US, Basket
from nextbasket.customers.exposures import Exposure
from nextbasket.experiments.experiment import Experiment
from nextbasket.experiments.outcomes import Order, Outcome, order_of, outcome_of

START = 1_000 * DAY_US
NOON = START + 2 * DAY_US + DAY_US // 2
RUNNING = Experiment("test", "salt", (), START)


def test_an_orders_revenue_is_that_of_its_priced_lines():
    assert order_of(Basket("1", 5, {"milk": 2, "eggs": 3, "bag": 1}, {"milk": 1.5, "eggs": 2})) == Order(5, 9)
    assert order_of(Basket("1", 5, {"milk": 2}, {"milk": 0})) == Order(5, 0)
    assert order_of(Basket("1", 5, {"milk": 2})) == Order(5, None)


def test_orders_are_sorted_into_before_and_after_the_exposure_up_to_the_stop():
    days = {-400: 1, -100: 2, -10: 4, 1: 8, 2: None, 20: 16}
    orders = [Order(NOON + day * DAY_US, revenue) for day, revenue in days.items()]
    stopped = Experiment("test", "salt", (), START, NOON + 10 * DAY_US)
    assert outcome_of(stopped, Exposure(1, NOON), orders) == Outcome(
        arm=1,
        exposure_day=2,
        orders=2,
        priced_orders=1,
        revenue=8,
        month_orders=1,
        month_revenue=4,
        year_orders=2,
        year_revenue=6,
    )


@pytest.mark.parametrize(
    ("last_basket_us", "order_us", "counts"),
    [(0, NOON, True), (NOON, NOON, False), (0, NOON + 100, False), (0, NOON - SECOND_US, False)],
)
def test_an_order_dated_to_the_second_of_the_exposure_counts_unless_it_was_there_first(
    last_basket_us, order_us, counts
):
    exposure = Exposure.new(0, NOON + SECOND_US // 2, last_basket_us)
    assert outcome_of(RUNNING, exposure, [Order(order_us, 1)]).orders == counts


def test_an_order_with_only_the_date_of_the_exposure_is_neither_before_nor_after():
    outcome = outcome_of(RUNNING, Exposure(0, NOON), [Order(START + 2 * DAY_US, 5)])
    assert (outcome.orders, outcome.year_orders) == (0, 0)
