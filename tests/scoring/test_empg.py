import numpy as np
import pytest

from nextbasket.customers.baskets import Basket
from nextbasket.customers.statistics import item_keys
from nextbasket.scoring import empg
from tests.shops import basket, counts_of, fold, shop_of

# Ann buys milk on days 0, 30 and 60, and one candle. Bob buys candles 45 days apart.
ANN = [basket(0, "milk"), basket(30, "milk"), basket(60, "milk", "candle"), basket(75, "ladder")]
BOB = [basket(15, "candle"), basket(60, "candle")]


def ann(item_id, day):
    shop = shop_of([ANN, BOB])
    figures = shop.market.figures(shop.items.known([item_id]))
    return empg.timing(fold(ANN).rows_of(item_keys([item_id])), basket(day).timestamp_us / 1e6, figures), figures


@pytest.mark.parametrize(("day", "rate"), [(75, 3 / (2 + 2 * 0.5)), (90, 3 / 2), (120, 3 / (2 + 2 * 1))])
def test_equation_7_peaks_when_the_item_is_due(day, rate):
    assert empg.personal_rate(ann("milk", day)[0]) == pytest.approx(rate)


def test_one_purchase_takes_its_gap_from_other_buyers_and_then_from_the_store():
    store_gap = (2 + 1.5 + 1) / (2 + 1 + 1)
    assert ann("candle", 90)[0].t_mean == pytest.approx((1.5 + store_gap) / 2)
    assert ann("ladder", 90)[0].t_mean == pytest.approx(store_gap)


def test_a_one_off_never_outranks_a_staple_that_is_due():
    best_of_one_off = max(empg.personal_rate(ann("ladder", day)[0]) for day in range(76, 200))
    assert best_of_one_off < empg.personal_rate(ann("milk", 90)[0])


def test_equation_8_sums_three_shares():
    when, figures = ann("milk", 90)
    pf_all = 2 / (61 / 30 + 1)  # one buyer, up to the end of the last closed day, and a month for the prior
    assert empg.collective_rate(when, 4, figures) == pytest.approx(pf_all + 3 / 4 + 3.5 / 6)


def test_equation_9_adds_the_collective_rate_only_from_the_threshold_on():
    assert empg.empg_rate(np.ones(3), np.array([6.0, 7.0, 8.0]), 7).tolist() == [1, 8, 9]


@pytest.mark.parametrize(("day", "rate"), [(90, (3 + 1) / (2 + 0 + 2)), (150, (3 + 1) / (2 + 3 + 2))])
def test_mpg_is_plain_poisson_gamma_once_a_whole_gap_overdue(day, rate):
    assert empg.mpg_rate(ann("milk", day)[0], a=1, beta=2) == pytest.approx(rate)


def test_an_interval_needs_somebody_to_have_bought_the_item_again():
    shop, item_ids = shop_of([ANN, BOB]), ["milk", "candle", "ladder"]
    figures = shop.market.figures(shop.items.known(item_ids))
    milk, candle, ladder = empg.usual_interval_days(fold(ANN).rows_of(item_keys(item_ids)), figures)
    assert milk == pytest.approx(30)
    assert 25 < candle < 45
    assert np.isnan(ladder)


def test_a_basket_dated_1970_makes_no_gap():
    counts = counts_of([[Basket("null date", 0, {"milk": 1}), basket(0, "milk")]])
    assert "span_minutes" not in counts
