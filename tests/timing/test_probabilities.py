import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket.customers.baskets import DAY_US, Basket, to_microseconds
from nextbasket.errors import InvalidInputError, NoTimingModelError
from tests.planted import planted_histories
from tests.shops import Served, basket, histories
from tests.timing.subscribers import DAYS, every, order


def forecast(served, user_id, days=7, **query):
    return served.answer(user_id, k=0, within_days=days, with_forecast=True, **query).forecast


def scores(served, user_id, **query):
    return {item.item_id: item.score for item in served.answer(user_id, k=100, **query).items}


@settings(max_examples=25)
@given(histories, st.integers(101, 3_000), st.lists(st.integers(1, 365), min_size=2, max_size=4), st.booleans())
def test_a_score_rises_with_the_horizon_and_stays_below_the_customers(bundle, prior_bundle, history, day, days, prior):
    served = Served(prior_bundle if prior else bundle, [*planted_histories(5, 4), *[("ann", history)] * bool(history)])
    served.now_us, earlier, ordering = basket(day).timestamp_us, {}, 0
    for horizon in sorted(days):
        own, later = forecast(served, "ann", horizon).order_probability, scores(served, "ann", within_days=horizon)
        assert ordering <= own < 1
        assert all(earlier.get(item_id, 0) <= score <= own for item_id, score in later.items())
        earlier, ordering = later, own


def test_no_filter_changes_the_forecast_of_a_customer_with_very_many_items(bundle):
    history = [basket(7 * week, *(f"{week}-{n}" for n in range(30))) for week in range(8)]
    served = Served(bundle, {"ann": history})
    narrowed = served.answer("ann", allow=("0-1", "0-2"), within_days=7, with_forecast=True)
    assert {item.item_id for item in narrowed.items} == {"0-1", "0-2"}
    assert narrowed.forecast.order_probability == pytest.approx(forecast(served, "ann").order_probability, rel=1e-5)


def test_a_batch_of_different_questions_gets_the_answers_of_each_alone(bundle):
    served = Served(bundle, planted_histories(users=5))
    queries = [{"within_days": 3}, {}, {"within_days": 90, "mode": "new"}, {"strategy": "popular"}, {"within_days": 7}]
    requests = [served.request(f"user-{n}", **query) for n, query in enumerate(queries)]
    for request, answer in zip(requests, served.recommender.recommend(requests), strict=True):
        (alone,) = served.recommender.recommend([request])
        assert [item.score for item in answer.items] == pytest.approx([item.score for item in alone.items], rel=1e-3)


def test_a_cart_still_lifts_its_companion(bundle):
    served = Served(bundle, [*planted_histories(), ("ann", [basket(90, "soup")])])
    assert (
        scores(served, "ann", within_days=7, cart=("chips",))["salsa"] > scores(served, "ann", within_days=7)["salsa"]
    )


@pytest.mark.parametrize("model", ["subscription_bundle", "prior_bundle"])
def test_a_regular_is_expected_on_their_day_and_not_before(serving, request, model):
    regulars = {
        name: every(30, 6, until=DAYS - silent) for name, silent in {"soon": 27, "not_yet": 3, "gone": 170}.items()
    }
    served = serving(request.getfixturevalue(model), **regulars)
    soon, not_yet, gone = (forecast(served, name) for name in regulars)
    assert soon.order_probability > 0.7
    assert max(not_yet.order_probability, gone.order_probability) < 0.1
    assert (soon.state, not_yet.state, gone.state, soon.usual_interval_days) == ("active", "active", "lapsed", 30)
    assert to_microseconds(not_yet.expected_order_at) == pytest.approx(order(DAYS + 27).timestamp_us, abs=2 * DAY_US)
    assert not_yet.earliest_order_at < not_yet.expected_order_at < not_yet.latest_order_at


def test_a_newcomer_is_expected_when_others_used_their_item_up(serving):
    served = serving(beans=[order(DAYS - 10, beans=1)], filters=[order(DAYS - 10, filters=1)])
    assert forecast(served, "beans", 14).order_probability > 0.5 > forecast(served, "filters", 14).order_probability


def test_customers_who_have_not_come_back_yet_are_not_taken_for_gone(serving):
    assert forecast(serving(ann=[order(DAYS - 1, filters=1)]), "ann", 120).order_probability > 0.7


def test_a_basket_dated_1970_leaves_the_customers_rhythm(serving):
    history = every(40, 4, until=DAYS - 38)
    served = serving(ann=[Basket("null date", 0, {"coffee": 1}), *history], bob=history)
    ann, bob = forecast(served, "ann"), forecast(served, "bob")
    assert (ann.usual_interval_days, ann.state) == (40, "active")
    assert ann.order_probability == pytest.approx(bob.order_probability, abs=0.1)


def test_a_customer_who_stocked_up_is_not_late(serving):
    served = serving(**{f"{n} bags": [*every(30, 4, until=280), order(310, coffee=n)] for n in (1, 6)})
    assert [forecast(served, user_id).state for user_id in ("1 bags", "6 bags")] == ["overdue", "active"]
    assert to_microseconds(forecast(served, "6 bags").expected_order_at) > order(DAYS + 60).timestamp_us


def test_a_stranger_is_unknown_and_gets_best_sellers_at_next_to_no_probability(serving):
    served = serving()
    stranger, answer = forecast(served, "nobody"), served.answer("nobody", within_days=7)
    assert (stranger.state, stranger.expected_order_at, answer.source) == ("unknown", None, "popular")
    assert 0 < answer.items[0].score <= stranger.order_probability < 0.01


def test_the_manifest_says_whether_the_shop_was_large_enough_to_learn_from(subscription_bundle, prior_bundle):
    assert (subscription_bundle.manifest.timing.source, prior_bundle.manifest.timing.source) == ("learned", "prior")


def test_a_strategy_that_gives_no_probability_is_refused(serving):
    with pytest.raises(InvalidInputError, match="within_days"):
        serving().answer("subscriber-0", within_days=7, strategy="frequency")


@pytest.mark.parametrize("strategy", ["popular", "frequency", "hybrid"])
def test_a_forecast_can_come_with_another_strategys_items(serving, strategy):
    served = serving()
    answer = served.answer("subscriber-0", within_days=7, with_forecast=True, strategy=strategy)
    assert answer.items == served.answer("subscriber-0", strategy=strategy).items
    assert answer.forecast == forecast(served, "subscriber-0")


def test_a_bundle_without_a_timing_model_says_to_retrain(serving, released_bundle):
    with pytest.raises(NoTimingModelError, match="retrain"):
        serving(released_bundle).answer("subscriber-0", within_days=7)
