from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from nextbasket.shop.item import EMPTY, ItemFacts
from nextbasket.shop.relations import LEAST_WORTH
from tests.planted import CATALOGUE, planted_histories
from tests.shops import Served, basket

RARE = [f"rare-{n}" for n in range(90)]  # so that the shop has more items than a request has candidates
ITEM_IDS = [item.item_id for item in CATALOGUE] + RARE
HISTORIES = dict([*planted_histories(), ("collector", [basket(50, *RARE)])])
CATEGORIES = list("ABCDEF")
some_items = st.lists(st.sampled_from(ITEM_IDS), max_size=3).map(tuple)
queries = st.fixed_dictionaries(
    {
        "k": st.sampled_from([3, 10, 40]),
        "max_per_group": st.sampled_from([None, 1, 2]),
        "max_per_category": st.sampled_from([None, 1, 4]),
        "exclude_categories": st.lists(st.sampled_from(CATEGORIES), max_size=2).map(tuple),
        "location": st.sampled_from([None, "north", "south"]),
        "min_score": st.sampled_from([None, None, 0.01]),
        "exclude": some_items,
        "cart": some_items,
        "explain": st.booleans(),
    }
)


@pytest.fixture(scope="module")
def shared(bundle):
    return Served(bundle, HISTORIES)


@pytest.fixture
def served(shared):
    shared.shop.catalogue.update(ItemFacts(item_id, **EMPTY) for item_id in ITEM_IDS)
    return shared


def random_facts(random):
    groups = random.choice([2, 8, 40])
    return {
        item_id: ItemFacts(
            item_id,
            categories=tuple(random.sample(CATEGORIES, random.choice([0, 1, 1, 1, 1, 1, 1, 2]))),
            available=random.random() > 0.1,
            group=str(random.randrange(groups)) if random.random() < 0.95 else "",
            replaced_by=random.choice(ITEM_IDS[n + 1 :] or [""]) if random.random() < 0.05 else "",
            boost=random.choice([-0.0, 0.5, 30.0, 1e4]) if random.random() < 0.1 else 1.0,
            unavailable_at=("north",) if random.random() < 0.2 else (),
        )
        for n, item_id in enumerate(ITEM_IDS)
    }


def heir(facts, item_id):
    return heir(facts, facts[item_id].replaced_by) if facts[item_id].replaced_by else item_id


def allowed(facts, query):
    left_out = {heir(facts, item_id) for item_id in query["exclude"] + query["cart"]}
    carts_groups = {facts[each].group for item_id in query["cart"] for each in (item_id, heir(facts, item_id))} - {""}
    return {
        item.item_id
        for item in facts.values()
        if item.available and not item.replaced_by and item.item_id not in left_out and item.group not in carts_groups
        if query["location"] not in item.unavailable_at and set(item.categories).isdisjoint(query["exclude_categories"])
    }


def within_caps(facts, query, item_ids, bought):
    counted = [item_id for item_id in item_ids if query["max_per_group"] or item_id not in bought]
    groups = Counter(facts[item_id].group for item_id in counted if facts[item_id].group)
    categories = Counter(category for item_id in item_ids for category in facts[item_id].categories)
    return max(groups.values(), default=0) <= (query["max_per_group"] or 1) and (
        max(categories.values(), default=0) <= (query["max_per_category"] or len(item_ids))
    )


@settings(
    derandomize=True, max_examples=25, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
@given(random=st.randoms(use_true_random=True), query=queries, user_id=st.sampled_from(["user-1", "user-2", "nobody"]))
def test_a_list_keeps_every_rule_and_is_as_long_as_they_allow(served, strategy, random, query, user_id):
    facts = random_facts(random)
    served.shop.catalogue.update(facts.values())
    bought = {heir(facts, item_id) for each in HISTORIES.get(user_id, ()) for item_id in each.items}
    items = served.answer(user_id, strategy=strategy, **query).items
    listed = [item.item_id for item in items]

    assert len(set(listed)) == len(listed) <= query["k"]
    assert set(listed) <= allowed(facts, query)
    assert within_caps(facts, query, listed, bought)
    assert all(item.score >= (query["min_score"] or 0) for item in items)
    worth = [(item.score + LEAST_WORTH) * facts[item.item_id].boost for item in items]
    assert worth == pytest.approx(sorted(worth, reverse=True))
    if len(listed) < query["k"] and not query["min_score"]:
        assert not any(within_caps(facts, query, [*listed, n], bought) for n in allowed(facts, query) - set(listed))

    served.shop.catalogue.update(ItemFacts(item_id, boost=1.0) for item_id in ITEM_IDS)
    # A formula scales the cart's pull by the best score among the items that the filters allow.
    kept = (
        ("cart", "exclude", "exclude_categories", "location") if strategy != "learned" and query["cart"] else ("cart",)
    )
    unruled = served.answer(user_id, strategy=strategy, k=100, max_per_group=100, **{n: query[n] for n in kept}).items
    scores = {item.item_id: item.score for item in unruled}
    assert [item.score for item in items] == pytest.approx([scores.get(i.item_id, i.score) for i in items], rel=1e-3)


def test_requests_with_different_rules_share_a_batch_and_nothing_else(served):
    served.shop.catalogue.update(random_facts(Random(1)).values())
    rules = [{}, {"max_per_category": 1, "explain": True}, {"location": "north"}, {"cart": ("soup",), "k": None}]
    requests = [served.request(user_id, **rule) for rule in rules for user_id in ("user-1", "nobody", "user-2")]
    for together, request in zip(served.recommender.recommend(requests), requests, strict=True):
        (alone,) = served.recommender.recommend([request])
        assert [item.item_id for item in together.items] == [item.item_id for item in alone.items]


def test_a_boosted_item_is_a_candidate_and_the_explanation_says_what_moved_it(served, strategy):
    plain = served.answer("user-1", strategy=strategy, k=100, explain=True).items
    assert not any(item.explanation.moved_by for item in plain)
    unlisted = next(item_id for item_id in RARE if item_id not in {item.item_id for item in plain})
    served.shop.catalogue.update([ItemFacts(unlisted, boost=1e9)])
    first, *others = served.answer("user-1", strategy=strategy, explain=True).items
    assert (first.item_id, first.explanation.moved_by) == (unlisted, ("boost",))
    assert others == plain[:9]


def test_the_explanation_names_the_cap_that_made_room(served):
    first, second, third = served.item_ids("user-1", k=3)
    served.shop.catalogue.update(ItemFacts(item_id, category="A") for item_id in (first, second))
    items = served.answer("user-1", k=2, max_per_category=1, explain=True).items
    assert [(item.item_id, item.explanation.moved_by) for item in items] == [
        (first, ()),
        (third, ("max_per_category",)),
    ]
