import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from nextbasket.customers.baskets import Basket
from nextbasket.customers.statistics import NO_STATISTICS, item_keys
from nextbasket.shop.counting import counts_change
from nextbasket.shop.counts import total
from nextbasket.shop.figures import FIGURES
from tests.shops import basket, counts_of, detailed_histories, fold, shop_of

WEEKLY = [[basket(day + user % 7, "milk") for day in range(0, 70, 7)] for user in range(70)]


def figures_of(histories, item_id):
    shop = shop_of(histories)
    return dict(zip(FIGURES, shop.market.figures(shop.items.register([item_id]))[:, 0].tolist(), strict=True))


@given(detailed_histories(), st.integers(0, 12))
def test_counts_are_the_same_from_any_point_of_the_history_and_undo_exactly(history, cut):
    later = counts_change(fold(history[:cut]), (), history[cut:])
    assert total([counts_of([history[:cut]]), later]) == counts_of([history])
    assert total([later, counts_change(NO_STATISTICS, history, history[:cut])]) == {}


@pytest.mark.parametrize(("days", "weight"), [(0.5, 1), (7, 1), (3_000, 1_000)])
def test_a_thousand_baskets_weigh_by_the_time_that_they_span(days, weight):
    market = shop_of([[basket(n * days / 1_000, "milk") for n in range(1_000)]]).market
    assert (market.users, market.baskets, market.weighted_baskets) == (1, 1_000, pytest.approx(weight, rel=0.07))


@given(st.integers(1, 1_000))
def test_no_pace_of_ordering_makes_a_customer_more_than_four_baskets_a_week(baskets):
    history = [basket(n * 7 / baskets, "milk") for n in range(baskets)]
    assert shop_of([history]).market.weighted_baskets <= 1 + 7 / 3


def test_a_basket_dated_1970_leaves_the_items_interval_and_age_nearly_as_they_were():
    clean = figures_of(WEEKLY, "milk")
    spoilt = figures_of([[Basket("typo", 0, {"milk": 1.0}), *WEEKLY[0]], *WEEKLY[1:]], "milk")
    assert spoilt["span_months"] / spoilt["repeats"] == pytest.approx(7 / 30, rel=0.01)
    assert spoilt == pytest.approx(clean, rel=0.01)
    only_then = figures_of([[Basket("typo", 0, {"milk": 1.0})], *WEEKLY], "milk")
    assert only_then["buyer_months"] == pytest.approx(clean["buyer_months"], rel=0.1)


def test_a_reorder_within_the_hour_is_no_repurchase():
    history = [basket(day + hour / 24, "beans") for day in range(0, 360, 30) for hour in (0, 1)]
    figures = figures_of([history, history[:2]], "beans")
    assert (figures["buyers"], figures["returners"], figures["repeats"]) == (2, 1, 11 + 1)
    assert figures["span_months"] / figures["repeats"] == pytest.approx(1, rel=0.01)


def test_returning_customers_have_shares_of_their_own():
    histories = [[basket(user % 9, "sample"), basket(user % 9 + 4, "full size")] for user in range(900)]
    sample, full_size = (figures_of(histories, item_id) for item_id in ("sample", "full size"))
    assert sample["share"] == full_size["share"]
    assert (sample["returning_21"], full_size["returning_21"]) == pytest.approx((0, 1), abs=0.03)


def test_what_follows_an_item_is_counted_by_customer():
    histories = [[basket(0, "sample"), basket(9, *then)] for then in (["jar"], ["jar", "soap"], ["sample"])]
    shop = shop_of(histories)
    followers = shop.market.transitions.followers(int(item_keys(["sample"])[0]))
    assert followers.baskets == 3
    assert followers.holding(shop.items.register(["jar", "soap", "mug"])).tolist() == [2, 1, 0]
    assert [shop.items.item_ids[row] for row in followers.best] == ["jar", "sample", "soap"]


def test_a_discount_shows_against_the_usual_price_and_a_gift_does_not():
    def sold_at(day, price):
        return [replace(basket(day, "tea"), prices={"tea": price})]

    shop = shop_of([*(sold_at(n % 30, 4) for n in range(300)), *(sold_at(30, n % 2 * 2) for n in range(60))])
    tea, unpriced = shop.market.prices.figures(shop.items.register(["tea"])), shop.items.register(["mug"])
    usual = (300 * math.log(4) + 30 * math.log(2)) / 330
    assert (tea.lines, tea.log_usual) == (330, pytest.approx(usual, abs=0.01))
    assert tea.changes[0] == pytest.approx(math.log(2) - usual, abs=0.04)
    assert not np.concatenate(shop.market.prices.figures(unpriced), axis=None).any()


def test_a_location_counts_only_its_own_sales():
    places = {"north": ["tea", "jam"], "south": ["tea"]}
    shop = shop_of([[replace(basket(0, *items), location=place)] for place, items in places.items() for _ in range(3)])
    rows, locations = shop.items.register(["tea", "jam", "mug"]), shop.market.locations
    assert [locations.sales(place, rows).tolist() for place in (*places, "east")] == [[3, 3, 0], [3, 0, 0], [0, 0, 0]]
    assert (locations.baskets("north"), locations.baskets("east")) == (3, 0)
