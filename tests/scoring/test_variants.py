from collections import Counter

import pytest

from nextbasket.customers.baskets import DAY_US
from nextbasket.shop.item import ItemFacts
from tests.planted import ODDS, STAPLES, START_US, planted_histories
from tests.shops import Served, basket

SMALL, LARGE, DECAF = "coffee-small", "coffee-large", "coffee-decaf"
CUSTOMERS = {
    "switcher": [*(basket(day, LARGE) for day in range(10, 81, 14)), basket(92, SMALL)],
    "convert": [*(basket(day, DECAF) for day in (2, 9, 16)), *(basket(day, SMALL) for day in range(24, 88, 7))],
    "one order": [basket(90, STAPLES[0])],
}


def day(number):
    return START_US + number * DAY_US


@pytest.fixture
def served(bundle):
    return Served(bundle, [*planted_histories(), *CUSTOMERS.items()])


def group(served, *item_ids):
    served.shop.catalogue.update(ItemFacts(item_id, group=item_ids[0]) for item_id in item_ids)


@pytest.mark.parametrize("user_id", ["one order", "user-1", "nobody"])
def test_a_list_holds_the_customers_own_variants_and_one_other(served, strategy, user_id):
    bought = {item_id for each in served.histories.get(user_id, ()) for item_id in each.items}
    group(served, *STAPLES)
    listed = set(served.item_ids(user_id, strategy=strategy, k=100)) & set(STAPLES)
    assert listed >= bought & set(STAPLES)
    assert len(listed - bought) == 1
    assert len(set(served.item_ids(user_id, strategy=strategy, k=100, max_per_group=2)) & set(STAPLES)) == 2


def test_a_list_is_refilled_from_beyond_the_best_sellers(bundle, strategy):
    cans, others = [f"can-{n}" for n in range(600)], [f"other-{n}" for n in range(12)]
    served = Served(bundle, {"a": [basket(1, *cans), basket(9, *cans)], "b": [basket(9, *cans, *others)]})
    served.shop.catalogue.update(ItemFacts(item.item_id, available=False) for item in bundle.network.items)
    group(served, *cans)
    kinds = Counter(item_id.split("-")[0] for item_id in served.item_ids("nobody", strategy=strategy))
    assert kinds == {"can": 1, "other": 9}


def test_the_groups_of_the_cart_are_left_out(served, strategy):
    group(served, SMALL, LARGE)
    listed = served.item_ids("switcher", strategy=strategy, k=100, cart=(SMALL,))
    assert {SMALL, LARGE, DECAF} & set(listed) == {DECAF}


def test_buying_one_variant_restarts_the_wait_for_another(served, strategy):
    def due(on_day):
        return served.answer("switcher", strategy=strategy, at_us=day(on_day), due_within_days=1, explain=True).items

    assert [item.item_id for item in due(94)] == [LARGE]
    group(served, SMALL, LARGE)
    assert due(94) == []
    (item,) = due(106)
    why = item.explanation
    assert (item.item_id, why.variant_bought, why.times_bought) == (LARGE, SMALL, 6)
    assert (why.last_bought[:10], why.due[:10]) == ("2024-03-21", "2024-04-16")  # days 80 and 106


def test_a_variant_that_was_given_up_does_not_fall_due_with_its_group(served):
    group(served, SMALL, DECAF)
    assert served.item_ids("convert", at_us=day(94), due_within_days=1) == [SMALL]


def test_a_purchase_raises_the_other_variants_but_not_above_itself(served, strategy):
    def scores():
        return {item.item_id: item.score for item in served.answer("one order", strategy=strategy, k=100).items}

    before = scores()
    unlikely = min(ODDS, key=before.get)
    group(served, STAPLES[0], unlikely)
    after = scores()
    assert after[STAPLES[0]] == pytest.approx(before[STAPLES[0]])
    assert after[unlikely] < after[STAPLES[0]]
    assert (after[unlikely] > 1.01 * before[unlikely]) == (strategy != "popular")


def test_a_variant_of_the_customers_item_is_a_candidate_however_seldom_it_sells(bundle):
    crowd = [f"item-{n}" for n in range(150)]
    shoppers = {f"shopper-{n}": [basket(95, *crowd)] for n in range(3)}
    served = Served(bundle, [*planted_histories(), *CUSTOMERS.items(), *shoppers.items()])
    group(served, SMALL, "coffee-new")
    items = {item.item_id: item for item in served.answer("convert", k=100, explain=True).items}
    assert items["coffee-new"].explanation.reason == "similar_to_history"
