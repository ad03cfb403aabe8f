from dataclasses import replace

import msgspec
import numpy as np
import pytest

from nextbasket.customers.baskets import DAY_US, Basket
from nextbasket.model.manifest import Scores
from nextbasket.model.train_options import TrainOptions
from nextbasket.shop.item import ItemFacts
from nextbasket_training.pipeline import default_strategy, finish, prepare, train
from nextbasket_training.timeline import TrainingError, periods, timeline
from tests.planted import STAPLES, planted_histories
from tests.shops import Served, basket

THIRTY_ORDERS = planted_histories(users=6, baskets=5)


@pytest.fixture(scope="module")
def material():
    return prepare(timeline(THIRTY_ORDERS), [], TrainOptions())


@pytest.fixture(scope="module")
def tiny(material):
    return finish(material)


def test_the_blend_beats_counting_on_planted_habits(bundle):
    scores = bundle.manifest.validation.scores
    assert scores["learned"].ndcg > scores["frequency"].ndcg > scores["popular"].ndcg
    assert bundle.manifest.default_strategy == "learned"


def test_a_shop_with_thirty_orders_gets_a_working_model(tiny):
    served = Served(tiny, THIRTY_ORDERS)
    for user_id, history in THIRTY_ORDERS:
        staples = {item_id for each in history for item_id in each.items if item_id in STAPLES}
        assert staples <= set(served.item_ids(user_id, k=6))


def test_a_blend_trains_and_serves_without_some_signals_but_keeps_those_that_it_needs(material, tiny):
    dropped = {"baskets_1", "same_hour", "cart_companions", "items", "mean_share"}
    narrow = finish(material.without({*dropped, "expected", "hour_cos"}))
    assert set(tiny.manifest.signals) - set(narrow.manifest.signals) == dropped
    staples = {item_id for each in THIRTY_ORDERS[0][1] for item_id in each.items if item_id in STAPLES}
    assert staples <= set(Served(narrow, THIRTY_ORDERS).item_ids("user-0", k=6, strategy="learned"))


def test_a_seed_gives_the_same_model_whatever_the_order_of_users(tiny):
    again = train(timeline(reversed(THIRTY_ORDERS)), [], TrainOptions())
    assert again.manifest.settings == tiny.manifest.settings
    assert np.array_equal(again.network.tables.output, tiny.network.tables.output)
    answers = (Served(each, THIRTY_ORDERS).answer("user-0", strategy="learned").items for each in (tiny, again))
    assert next(answers) == next(answers)


@pytest.mark.parametrize("network", ["prmnbr", "dream"])
def test_a_shop_with_one_customer_and_one_product_trains(network):
    histories = [("ann", [basket(day, "milk") for day in range(12)])]
    bundle = train(timeline(histories), [], TrainOptions(network=network, epochs=1))
    assert Served(bundle, histories).item_ids("ann", strategy="learned") == ["milk"]


@pytest.mark.parametrize(
    ("histories", "missing"),
    [
        ([], "0 baskets hold 0"),
        ([(str(user), [basket(user, "milk")]) for user in range(30)], "customers who had bought before"),
        ([(str(user), [basket(0, "milk"), basket(1, "tea")]) for user in range(15)], "3 or more different times"),
    ],
)
def test_too_little_data_gets_a_message_that_says_what_is_missing(histories, missing):
    with pytest.raises(TrainingError, match=missing):
        periods(timeline(histories))


@pytest.mark.parametrize("crowded_day", [1, 2, 3])
def test_every_period_has_a_return_visit_even_if_one_day_has_nearly_all(crowded_day):
    crowd = [(str(user), [basket(0, "milk"), basket(crowded_day, "tea")]) for user in range(50)]
    events = timeline([*crowd, ("ann", [basket(day, "milk") for day in range(4)])])
    blend, validation = periods(events)
    assert all(any(e.earlier for e in part) for part in (events[:blend], events[blend:validation], events[validation:]))


def test_a_model_of_dates_without_times_ignores_the_hour_and_keeps_no_stock():
    histories = [
        (user_id, [Basket(each.basket_id, each.timestamp_us // DAY_US * DAY_US, each.items) for each in history])
        for user_id, history in planted_histories(30)
    ]
    catalogue = [ItemFacts("soup", available=False), ItemFacts("curry", recommendable=False)]
    served = Served(train(timeline(histories), catalogue, TrainOptions(gamma=0.5, epochs=2)), histories)

    def scores(days):
        answer = served.answer("user-0", k=57, strategy="learned", at_us=served.now_us + int(days * DAY_US))
        return {item.item_id: item.score for item in answer.items}

    night, noon, next_night = scores(4), scores(4.5), scores(5)
    assert noon == pytest.approx({item_id: (night[item_id] + next_night[item_id]) / 2 for item_id in night}, abs=0.01)
    assert ("soup" in noon, "curry" in noon) == (True, False)


def test_the_default_is_never_a_strategy_that_lost_to_frequency():
    def default(learned, hybrid):
        ndcg = {"learned": learned, "hybrid": hybrid, "frequency": 0.3}
        return default_strategy({name: Scores(value, 0, 0) for name, value in ndcg.items()})

    assert [default(0.31, 0.4), default(0.29, 0.31), default(0.29, 0.29)] == ["learned", "hybrid", "frequency"]


def test_the_bundles_default_answers_when_no_strategy_is_asked_for(bundle):
    manifest = msgspec.structs.replace(bundle.manifest, default_strategy="frequency")
    served = Served(replace(bundle, manifest=manifest), THIRTY_ORDERS)
    assert served.answer("user-0") == served.answer("user-0", strategy="frequency")
