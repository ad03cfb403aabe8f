from datetime import datetime

import pytest

from nextbasket.customers.baskets import DAY_US, Basket, to_microseconds
from tests.planted import START_US
from tests.timing.subscribers import DAYS, every, order

EVERY_MODEL = ["subscription_bundle", "prior_bundle", "released_bundle"]


def explained(served, user_id, item_id="coffee", **query):
    answer = served.answer(user_id, mode="repeat", explain=True, **query)
    return next(item.explanation for item in answer.items if item.item_id == item_id)


def due_day(why):
    return (to_microseconds(datetime.fromisoformat(why.due)) - START_US) / DAY_US


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_a_monthly_buyer_who_reorders_an_hour_later_has_an_interval_of_30_days(serving, request, model):
    history = [order(day + hours / 24, coffee=1) for day in range(230, 351, 30) for hours in (0, 1)]
    why = explained(serving(request.getfixturevalue(model), ann=history), "ann")
    assert (why.usual_interval_days, due_day(why)) == pytest.approx((30, 380), abs=0.2)
    assert (why.times_bought, why.interval_source) == (10, "own")


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_a_basket_dated_1970_leaves_the_interval_at_40_days(serving, request, model):
    history = [Basket("null date", 0, {"coffee": 1}), *every(40, 3, until=350)]
    why = explained(serving(request.getfixturevalue(model), ann=history), "ann")
    assert (why.usual_interval_days, due_day(why)) == pytest.approx((40, 390), abs=0.1)


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_a_weekly_job_is_given_each_cycle_once(serving, request, model):
    served, lists = serving(request.getfixturevalue(model), ann=[order(day, coffee=1) for day in (280, 325, 358)]), []
    for day in range(DAYS, DAYS + 140, 7):
        at_us = order(day).timestamp_us
        lists += served.item_ids("ann", at_us=at_us, due_within_days=7, due_after_us=at_us)
    assert lists == ["coffee"]


def test_an_item_bought_once_falls_due_only_if_others_buy_it_again(serving):
    served = serving(ann=[order(DAYS - 28, coffee=1, mug=1)])
    assert served.item_ids("ann", due_within_days=365) == ["coffee"]
    coffee, mug = explained(served, "ann"), explained(served, "ann", "mug")
    assert (coffee.interval_source, coffee.usual_interval_days) == ("estimate", pytest.approx(30, abs=5))
    assert (mug.interval_source, mug.due) == (None, None)


def test_two_purchases_on_one_day_give_no_interval_of_the_customers_own(serving):
    why = explained(serving(ann=[order(350.3, coffee=1), order(350.9, coffee=1)]), "ann")
    assert (why.times_bought, why.interval_source) == (2, "estimate")


@pytest.mark.parametrize("model", EVERY_MODEL[:2])
@pytest.mark.parametrize("earlier", [every(30, 4, until=300), []], ids=["a regular", "a newcomer"])
def test_six_bags_are_not_due_when_one_would_be(serving, request, model, earlier):
    histories = {name: [*earlier, order(330, coffee=bags)] for name, bags in {"one": 1, "six": 6}.items()}
    served = serving(request.getfixturevalue(model), **histories)
    assert [served.item_ids(name, due_within_days=14) for name in histories] == [["coffee"], []]
    assert due_day(explained(served, "six")) - 330 == pytest.approx(
        6 * (due_day(explained(served, "one")) - 330), rel=0.25
    )


def test_an_item_that_was_given_up_is_no_longer_due(serving):
    served = serving(late=every(30, 4, until=DAYS - 60), gone=every(30, 4, until=DAYS - 100))
    assert [served.item_ids(name, due_within_days=0) for name in ("late", "gone")] == [["coffee"], []]


@pytest.mark.parametrize(
    ("quantities", "usual"), [((2, 2, 2, 1, 2, 2, 2), 2), ((1, 1, 2), 1), ((0.25, 0.5), 0.375), ((1.5, 2, 2), 1.833)]
)
def test_the_usual_quantity_is_whole_where_the_customer_buys_whole_ones(serving, quantities, usual):
    history = [order(300 + 7 * week, coffee=quantity) for week, quantity in enumerate(quantities)]
    assert explained(serving(ann=history), "ann").usual_quantity == usual
