import pytest

from nextbasket.shop.item import ItemFacts
from tests.planted import ODDS, planted_histories
from tests.shops import Served, basket


@pytest.fixture
def served(bundle):
    return Served(bundle, [*planted_histories(), ("ann", [basket(90, "staple-3", "odd-1")])])


@pytest.mark.parametrize("user_id", ["ann", "nobody"])
@pytest.mark.parametrize(
    "facts", [{"group": "soups"}, {"category": "meals"}, {"name": "Pumpkin soup"}], ids=["group", "category", "name"]
)
def test_an_item_that_never_sold_starts_among_those_like_it(served, strategy, user_id, facts):
    served.shop.catalogue.update([ItemFacts("soup", group="soups"), ItemFacts("new", **facts), ItemFacts("bare")])
    listed = served.item_ids(user_id, strategy=strategy, k=100, max_per_group=2)
    assert listed.index("new") < min(listed.index("bare"), len(listed) - 5)


def test_many_items_that_never_sold_do_not_crowd_out_those_that_do(served):
    served.shop.catalogue.update(ItemFacts(f"dead-{n}", category="odds") for n in range(50))
    assert set(served.item_ids("nobody", strategy="popular", categories=("odds",), k=40)) == set(ODDS)
