from dataclasses import replace

import pytest

from nextbasket.customers.baskets import DAY_US
from nextbasket.errors import InvalidInputError, ShopBehindError
from nextbasket.model.recommender import Recommender
from nextbasket.scoring.query import STRATEGIES, Query
from nextbasket.scoring.request import Request
from nextbasket.shop.item import ItemFacts
from tests.planted import CYCLE, ODDS, STAPLES, planted_histories
from tests.shops import Served, basket, fold

HOARD = [f"hoard-{n}" for n in range(700)]
OTHERS = {
    "hoarder": [basket(n / 8, "staple-0", item_id) for n, item_id in enumerate(HOARD)],
    "stranger": [basket(day, "kimchi") for day in (70, 77, 84, 91)],
    "newcomer": [basket(90, "kimchi", "staple-3")],
}
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)
every_user = pytest.mark.parametrize("user_id", ["user-1", "hoarder", "stranger", "nobody"])


@pytest.fixture
def served(bundle):
    return Served(bundle, [*planted_histories(), *OTHERS.items()])


@every_strategy
@every_user
def test_a_list_has_k_distinct_items_best_first(served, strategy, user_id):
    items = served.answer(user_id, strategy=strategy, k=100).items
    scores = [item.score for item in items]
    assert len({item.item_id for item in items}) == 100
    assert scores == sorted(scores, reverse=True)
    assert scores[-1] >= 0


@every_strategy
@every_user
def test_filters_leave_exactly_the_eligible_items(served, strategy, user_id):
    served.shop.catalogue.update([ItemFacts("soup", available=False), ItemFacts("hoard-1", recommendable=False)])
    served.shop.catalogue.update(ItemFacts(item_id, category="attic") for item_id in HOARD[:5])
    bought = {item_id for each in served.histories.get(user_id, ()) for item_id in each.items}

    def listed(**query):
        return set(served.item_ids(user_id, strategy=strategy, k=100, **query))

    assert not listed() & {"soup", "hoard-1"}
    assert listed(categories=("meals", "no such"), exclude=("curry",)) == {"pasta"}
    assert listed(categories=("attic",), cart=("hoard-2",)) == {"hoard-0", "hoard-3", "hoard-4"}
    assert listed(allow=("hoard-9", "soup", "salsa", "never sold")) == {"hoard-9", "salsa"}
    assert listed(allow=()) == set()
    repeats, news = listed(mode="repeat"), listed(mode="new")
    assert repeats <= bought
    assert len(repeats) == min(100, len(bought - {"soup", "hoard-1"}))
    assert not news & bought
    assert len(news) == min(100, len(set(served.shop.items.item_ids) - bought - {"soup", "hoard-1"}))


@every_strategy
def test_an_unknown_user_gets_a_labelled_fallback_or_nothing(served, strategy):
    answer = served.answer("nobody", strategy=strategy, k=3)
    assert (answer.source, len(answer.items)) == ("popular", 3)
    assert len(served.item_ids("nobody", strategy=strategy, fallback=False)) == (10 if strategy == "popular" else 0)


@pytest.mark.parametrize("strategy", ["learned", "empg", "frequency"])
def test_an_item_that_the_model_never_saw_is_recommended_again_to_its_buyer(served, strategy):
    assert "kimchi" in served.item_ids("stranger", strategy=strategy, k=4)
    assert "kimchi" in served.item_ids("newcomer", strategy=strategy)


def test_an_item_that_the_model_never_saw_can_trend(bundle):
    rush = [(f"rush-{n}", [basket(95 + n % 2, "fidget")]) for n in range(80)]
    served = Served(bundle, [*planted_histories(), *rush])

    def chance(**query):
        return next(item.score for item in served.answer("nobody", k=100, **query).items if item.item_id == "fidget")

    assert "fidget" in served.item_ids("nobody", k=5)
    assert chance(at_us=basket(30).timestamp_us) < chance() / 2  # the rush says nothing about a visit long ago


def test_an_empty_store_answers_with_the_models_best_sellers(bundle):
    assert set(Served(bundle, []).item_ids("nobody", k=3, strategy="popular")) == set(CYCLE)


def test_a_users_staples_still_lead_years_after_the_history_ends(served):
    staples = {item_id for each in served.histories["user-1"] for item_id in each.items if item_id in STAPLES}
    assert staples <= set(served.item_ids("user-1", k=5, at_us=served.now_us + 9_000 * DAY_US))


@pytest.mark.parametrize("strategy", ["learned", "hybrid", "frequency"])
@pytest.mark.parametrize("user_id", ["newcomer", None])
def test_a_carts_companion_rises(served, strategy, user_id):
    def salsa(**query):
        items = served.answer(user_id, strategy=strategy, k=100, **query).items
        return next((place, item.score) for place, item in enumerate(items) if item.item_id == "salsa")

    (place, score), (old_place, old_score) = salsa(cart=("chips",)), salsa(exclude=("chips",))
    assert place <= min(old_place, 3)
    assert score > 2 * old_score


def test_a_shop_of_regulars_gives_an_unknown_visitor_about_everyones_chances(bundle):
    chances = {item.item_id: item.score for item in Served(bundle, planted_histories()).answer(None, k=100).items}
    assert chances["salsa"] == pytest.approx(0.15, abs=0.12)
    assert chances["soup"] == pytest.approx(1 / 3, abs=0.15)


def test_one_basket_after_a_months_silence_barely_moves_other_users_lists(bundle):
    histories = planted_histories()
    before, after = Served(bundle, histories), Served(bundle, [*histories, ("late", [basket(126, *ODDS[:5])])])
    for user_id, _ in histories[:20]:
        old, new = (each.answer(user_id, k=57, at_us=after.now_us).items for each in (before, after))
        assert {i.item_id: i.score for i in new} == pytest.approx({i.item_id: i.score for i in old}, abs=0.04)


def test_a_batch_gives_what_its_requests_give_alone(served):
    queries = [{}, {"k": None}, {"cart": ("chips",)}, {"mode": "new", "explain": True}, {"strategy": "hybrid"}]
    requests = [
        served.request(user_id, **query) for user_id in [*served.histories, "nobody"][-12:] for query in queries
    ]
    for request, together in zip(requests, served.recommender.recommend(requests), strict=True):
        (alone,) = served.recommender.recommend([request])
        assert [(i.item_id, i.explanation) for i in together.items] == [(i.item_id, i.explanation) for i in alone.items]
        assert [i.score for i in together.items] == pytest.approx([i.score for i in alone.items], abs=1e-5)


def test_an_explanation_says_when_the_item_is_due_and_changes_no_rank(served):
    answer = served.answer("stranger", explain=True, at_us=basket(98).timestamp_us)
    assert [item.item_id for item in answer.items] == served.item_ids("stranger", at_us=basket(98).timestamp_us)
    why = {item.item_id: item.explanation for item in answer.items}
    kimchi = why.pop("kimchi")
    assert (kimchi.reason, kimchi.times_bought, kimchi.usual_quantity) == ("due", 4, 1)
    assert (kimchi.last_bought, kimchi.usual_interval_days) == ("2024-04-01T00:00:00Z", pytest.approx(7, abs=1))
    assert "2024-04-07" < kimchi.due < "2024-04-09"
    assert (kimchi.terms.prmnbr, kimchi.terms.empg > 0) == (0, True)
    assert all(other.times_bought == 0 and other.due is None for other in why.values())
    assert 0 < why["soup"].terms.correlation < why["soup"].terms.prmnbr


def test_only_what_is_due_in_time_is_listed(served):
    at_us = basket(92).timestamp_us
    assert served.item_ids("stranger", at_us=at_us, due_within_days=2) == []
    assert served.item_ids("stranger", at_us=at_us, due_within_days=8) == ["kimchi"]


def test_auto_sizes_the_basket_and_needs_probabilities(served):
    assert 2 <= len(served.item_ids("user-1", k=None)) <= 5
    with pytest.raises(InvalidInputError, match="learned"):
        served.answer("user-1", k=None, strategy="hybrid")


def test_a_profile_with_an_item_that_the_worker_lacks_asks_it_to_catch_up(served):
    (profile,) = served.recommender.profiles([fold([basket(0, "just in")])])
    with pytest.raises(ShopBehindError):
        served.recommender.recommend([Request("ann", Query(served.now_us), *profile)])


def test_no_other_missing_key_is_taken_for_a_shop_that_is_behind(served):
    faulty = Recommender(replace(served.recommender.bundle, blend=lambda *inputs: {}["fault"]), served.shop)
    with pytest.raises(KeyError, match="fault") as raised:
        faulty.recommend([served.request("user-1")])
    assert not isinstance(raised.value, ShopBehindError)


@pytest.mark.parametrize("users", [0, 20])
def test_building_a_second_model_changes_none_of_the_first_ones_answers(bundle, users):
    served = Served(bundle, planted_histories(users))
    served.shop.catalogue.update(ItemFacts(f"unsold-{n}", category="new") for n in range(60))
    queries = [{"k": 100}, {"k": 100, "strategy": "popular"}, {"cart": ("chips", "hoard-1")}, {"categories": ("new",)}]
    before = [served.answer("user-1", **query) for query in queries]
    items = [ItemFacts(item.item_id, "Renamed", "new", recommendable=False) for item in bundle.network.items[::-1]]
    items[:50] = map(ItemFacts, HOARD[:50])
    Recommender(replace(bundle, network=replace(bundle.network, items=items)), served.shop)
    assert [served.answer("user-1", **query) for query in queries] == before


def test_without_a_timing_model_a_one_off_a_split_order_and_a_lapsed_habit_are_never_due(released_bundle):
    lapsed, split = [basket(day, "soup") for day in (0, 7, 14)], [basket(60 + n / 300, "curry") for n in range(3)]
    served = Served(released_bundle, [*planted_histories(), ("ann", [*lapsed, *split, basket(70, "pasta")])])
    assert served.item_ids("ann", due_within_days=365) == []
    why = {item.item_id: item.explanation for item in served.answer("ann", mode="repeat", explain=True).items}
    assert "due" not in {each.reason for each in why.values()}
    assert why["curry"].usual_interval_days == pytest.approx(21, abs=2)


def test_a_cart_without_companions_is_no_reason_to_call_best_sellers_personal(served):
    assert served.answer(None, cart=("kimchi",)).source == "popular"
    assert served.item_ids(None, cart=("kimchi",), fallback=False) == []
    answer = served.answer(None, cart=("chips",), fallback=False, explain=True)
    assert (answer.source, {item.explanation.reason for item in answer.items}) == ("personal", {"goes_with_cart"})
