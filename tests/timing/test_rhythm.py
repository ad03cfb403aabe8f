import numpy as np
import pytest

from nextbasket.customers.baskets import Basket
from nextbasket.customers.statistics import item_keys
from nextbasket.timing import rhythm
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.states import CURVE_DAYS, days_until, state_of
from tests.shops import fold
from tests.timing.subscribers import every, order


def rhythm_of(baskets, day=400):
    at_s, typical_days = np.array([order(day).timestamp_us / 1e6]), np.array([50], np.float32)
    return rhythm.of_items(fold(baskets).rows, at_s, typical_days, np.float32(2))


def test_a_rhythm_holds_what_can_be_counted_by_hand():
    own = rhythm_of([order(0, tea=1), order(10, tea=3), order(30, tea=2), order(70, tea=2), order(92, tea=6)], day=100)
    assert np.ravel(own) == pytest.approx([8, 4, 23, 22, 22, 50, np.log(2), np.log(1.1), 3], rel=1e-3)


def test_one_purchase_takes_the_gap_and_the_quantity_of_other_buyers():
    own = rhythm_of([order(0, tea=6)])
    assert np.ravel([own.gaps, own.mean_days, own.median_days, own.supply]) == pytest.approx([0, 50, 50, 3], rel=1e-3)


@pytest.mark.parametrize(
    "wrong", [Basket("null date", 0, {"coffee": 1}), order(-165, coffee=1)], ids=["1970", "a year"]
)
def test_one_wrong_date_leaves_the_usual_interval(wrong):
    assert rhythm.usual_days(rhythm_of([wrong, *every(40, 4, until=320)])) == pytest.approx(40)


def test_an_item_without_a_typical_quantity_of_its_own_takes_that_of_the_shop():
    quantities = TypicalQuantities(["eggs", "tea", "cans"], np.array([12, 1, 24, 1], np.float32))
    assert quantities.of(item_keys(["cans", "unheard of", "tea", "eggs"])).tolist() == [24, 1, 1, 12]


def test_the_expected_day_is_the_median_among_those_who_order_at_all():
    half_order_evenly_in_100_days = np.minimum(CURVE_DAYS, 100)[:, None] / 200
    assert [days_until(half_order_evenly_in_100_days, share)[0] for share in (0.005, 0.5)] == pytest.approx([0.5, 50])


@pytest.mark.parametrize(
    ("gaps", "gap_days", "silent_days", "comeback", "state"),
    [
        (0, 40, 35, 0.2, "new"),
        (0, 40, 70, 0.2, "overdue"),
        (0, 40, 130, 0.2, "lapsed"),
        (5, 30, 33, 0.9, "active"),
        (5, 30, 40, 0.4, "overdue"),
        (5, 30, 100, 0.6, "overdue"),
        (5, 30, 100, 0.4, "lapsed"),
        (5, 30, 130, 0.6, "lapsed"),
        (50, 1, 10, 0.4, "overdue"),
        (3, 365, 300, 0.4, "active"),
    ],
)
def test_a_state_follows_the_customers_own_gap(gaps, gap_days, silent_days, comeback, state):
    own = rhythm.Rhythm(silent_days, gaps, gap_days, gap_days, gap_days, 40, 0, 0 if gaps else 1.5, 1)
    assert state_of(own, gap_days, comeback) == state
