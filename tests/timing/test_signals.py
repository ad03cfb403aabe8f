"""If one of these values must change, raise `VERSION` with it."""

import numpy as np
import pytest

from nextbasket.customers.profile import HABITS
from nextbasket.shop.figures import FIGURES
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.signals import CUSTOMER_SIGNALS, ITEM_SIGNALS, VERSION, customer_signals, item_signals
from tests.shops import fold
from tests.timing.subscribers import order

FIGURE = {"buyers": 18, "returners": 4, "repeats": 10, "span_months": 15, "buyer_months": 40}


def signals_on_day_120(history):
    statistics, at_s = fold(history), np.array([order(120).timestamp_us / 1e6])
    rows, habits = statistics.rows, np.array([tuple(statistics.habits)], HABITS)
    figures = np.array([[FIGURE.get(name, 0.1)] * len(rows) for name in FIGURES], np.float32)
    items = item_signals(rows, figures, TypicalQuantities([], np.ones(1, np.float32)), at_s, habits["baskets"])
    customers = customer_signals(habits, at_s, 20, items, np.zeros(len(rows), np.intp))
    return dict(zip(ITEM_SIGNALS, items[:, 0], strict=True)), dict(zip(CUSTOMER_SIGNALS, customers[:, 0], strict=True))


def assert_holds(signals, **expected):
    assert {name: signals[name] for name in expected} == pytest.approx(expected, rel=0.02)


def test_the_signals_of_version_1_can_be_counted_by_hand():
    item, customer = signals_on_day_120([order(day, coffee=1) for day in (30, 60, 90)])
    assert VERSION == 1
    assert_holds(item, typical_days=45, return_share=4.2 / 20, repeats_per_returner=2, repeats_per_month=0.2)
    assert_holds(item, silent_days=30, days_30=0.875, baskets_1=1.75, baskets_since_last=0, baskets_since_first=2)
    assert_holds(customer, gaps=2, mean_days=30, typical_days=20, visits_30=0.875, days_since_first=90, last_size=1)


def test_the_next_item_is_the_steady_one_that_is_due_soonest():
    coffee, filters = (order(day, coffee=1) for day in (50, 80, 110)), (order(day, filters=1) for day in (5, 45, 85))
    given_up = (order(day, tea=1) for day in (1, 8, 15))
    _, customer = signals_on_day_120(sorted([*coffee, *filters, *given_up], key=lambda basket: basket.order))
    assert_holds(customer, next_median_days=40, next_silent_days=35)
