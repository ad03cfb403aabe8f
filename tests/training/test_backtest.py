from dataclasses import replace

import msgspec
import pytest

from nextbasket.customers.baskets import Basket
from nextbasket.scoring.query import STRATEGIES
from nextbasket_training.backtest.comparison import compare
from nextbasket_training.backtest.predictions import asking, predict
from nextbasket_training.backtest.results import results_of
from nextbasket_training.backtest.splits import Split, at_time, last_baskets
from nextbasket_training.timeline import TrainingError, timeline
from tests.planted import planted_histories
from tests.shops import Served, basket

EVENTS = timeline(planted_histories(users=30, seed=3))


def every_strategy(bundle):
    return {name: asking(bundle, name, 10) for name in STRATEGIES}


def with_default(bundle, strategy):
    return replace(bundle, manifest=msgspec.structs.replace(bundle.manifest, default_strategy=strategy))


def test_changing_a_future_basket_changes_no_prediction_up_to_its_own(bundle):
    split = at_time(EVENTS)
    future, old = list(split.future), split.future[10].basket
    future[10] = future[10]._replace(basket=Basket(old.basket_id, old.timestamp_us, {"odd-1": 1.0, "unheard of": 1.0}))
    before, after = (predict(Split(split.history, each, ""), every_strategy(bundle)) for each in (split.future, future))
    for name in STRATEGIES:
        assert before.lists[name][:11] == after.lists[name][:11]
        assert before.lists[name][11:] != after.lists[name][11:]


def test_baskets_of_one_moment_are_all_predicted_before_any_is_revealed(bundle):
    rush = timeline((f"rush-{n}", [basket(200, "fidget")]) for n in range(100))
    predictions = predict(Split(EVENTS, rush, ""), {"popular": asking(bundle, "popular", 10)})
    assert not predictions.hits("popular", 10).any()


def test_a_prediction_is_what_a_service_with_that_history_answers(bundle):
    target, histories = EVENTS[-1], {}
    for event in EVENTS[:-1]:
        histories.setdefault(event.user_id, []).append(event.basket)
    served, predictions = Served(bundle, histories), predict(at_time(EVENTS), every_strategy(bundle))
    for name in STRATEGIES:
        answer = served.answer(target.user_id, strategy=name, at_us=target.basket.timestamp_us)
        predicted = predictions.lists[name][-1]
        assert [item.item_id for item in predicted] == [item.item_id for item in answer.items]
        assert [item.score for item in predicted] == pytest.approx([item.score for item in answer.items], abs=1e-5)


def test_results_agree_with_counting_by_hand(bundle):
    history = [basket(0, "tea", "jam"), basket(1, "tea"), basket(2, "tea", "bun")]
    split = last_baskets(timeline([("ann", history), ("bob", history), ("short", history[:2])]), min_history=2)
    results = results_of(predict(split, every_strategy(bundle)), bundle.manifest, split, [2], min_history=2)
    frequency = results.strategies["frequency"][2]
    assert (results.baskets, results.users, results.baskets_by_history) == (2, 2, {"1-2": 2})
    assert (frequency.metrics["recall"], frequency.repeat_recall, frequency.new_recall) == (0.5, 1, 0)
    assert frequency.coverage == 2 / bundle.manifest.data.items
    assert frequency.lead["ndcg"].high == 0


@pytest.mark.parametrize("day", [-5, 500])
def test_a_cut_outside_the_orders_is_refused(day):
    with pytest.raises(TrainingError, match="--start"):
        at_time(EVENTS, basket(day).timestamp_us)


def test_only_a_significantly_worse_model_is_held_back(bundle):
    poor, events = with_default(bundle, "popular"), timeline(planted_histories(seed=3))
    assert [compare(*pair, events).worse for pair in ((poor, bundle), (bundle, poor), (bundle, bundle))] == [
        True,
        False,
        False,
    ]
    few = compare(poor, bundle, timeline(planted_histories(users=5)))
    assert (few.worse, "too few" in few.reason) == (False, True)
