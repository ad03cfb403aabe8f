from itertools import pairwise

import pytest

from nextbasket.customers.baskets import DAY_US
from nextbasket.shop.item import ItemFacts
from nextbasket.shop.successors import Successors
from tests.planted import START_US, planted_histories
from tests.shops import Served, basket

LOYAL = {"loyal": [basket(day, "soup") for day in range(10, 81, 14)]}


@pytest.fixture
def served(bundle):
    return Served(bundle, [*planted_histories(), *LOYAL.items()])


def replace(served, *chain):
    served.shop.catalogue.update(ItemFacts(old, replaced_by=new) for old, new in pairwise(chain))


def test_a_chain_ends_at_its_last_item_and_a_circle_nowhere():
    successors = Successors({1: 2, 2: 3, 0: 2, 4: 5, 5: 4, 6: 4})
    assert dict(zip(successors.replaced.tolist(), successors.heirs.tolist(), strict=True)) == {0: 3, 1: 3, 2: 3}


@pytest.mark.parametrize("old", ["soup", "salsa"])
@pytest.mark.parametrize("user_id", ["loyal", "user-1", "nobody"])
def test_a_successor_takes_the_old_items_score_until_the_fact_is_cleared(served, strategy, user_id, old):
    def scores():
        items = served.answer(user_id, strategy=strategy, k=100, cart=("chips",)).items
        return {item.item_id: pytest.approx(item.score, rel=1e-4) for item in items}

    before = scores()
    replace(served, old, "interim", "new")
    assert scores() == {"new" if item_id == old else item_id: score for item_id, score in before.items()}
    replace(served, old, "")
    assert scores()[old] == before[old]


def test_a_successor_falls_due_and_the_explanation_names_what_was_bought(served, strategy):
    replace(served, "soup", "broth")
    (item,) = served.answer("loyal", strategy=strategy, due_within_days=1, explain=True).items
    why = item.explanation
    assert (item.item_id, why.bought_as, why.times_bought, why.due[:10]) == ("broth", "soup", 6, "2024-04-04")
    assert served.item_ids("loyal", strategy=strategy, mode="repeat") == ["broth"]
    assert "broth" not in served.item_ids("loyal", strategy=strategy, mode="new", k=100)


def test_purchases_along_a_chain_add_up_to_one_habit(bundle, strategy):
    history = [basket(10 + 14 * n, item_id) for n, item_id in enumerate(["a", "a", "b", "a", "c", "c"])]
    served = Served(bundle, [*planted_histories(), ("loyal", history)])
    replace(served, "a", "b", "c")
    (item,) = served.answer("loyal", strategy=strategy, mode="repeat", explain=True).items
    why = item.explanation
    assert (item.item_id, why.bought_as, why.times_bought, round(why.usual_interval_days)) == ("c", None, 6, 14)


def test_a_purchase_too_old_for_the_head_of_a_profile_is_handed_on(bundle, strategy):
    hoard = [basket(1, "first"), *(basket(2 + n / 8, f"hoard-{n}") for n in range(200))]
    served = Served(bundle, {"hoarder": hoard})
    replace(served, "first", "new")
    query = {"strategy": strategy, "at_us": START_US + 30 * DAY_US, "mode": "repeat", "explain": True}
    (item,) = served.answer("hoarder", allow=("first", "new"), **query).items
    assert (item.item_id, item.explanation.bought_as) == ("new", "first")


@pytest.mark.parametrize("field", ["exclude", "cart"])
def test_an_old_id_that_is_muted_or_in_the_cart_leaves_out_its_successor(served, strategy, field):
    replace(served, "soup", "broth")
    assert not {"soup", "broth"} & set(served.item_ids("loyal", strategy=strategy, k=100, **{field: ("soup",)}))
