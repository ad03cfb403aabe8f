import pytest

from nextbasket_training.backtest.forecast_tables import forecast_tables
from nextbasket_training.backtest.forecasts import FADING_COUNTS, MODEL, RECENT, RECENT_REPEAT, forecast_results
from nextbasket_training.backtest.splits import at_time, last_baskets
from nextbasket_training.timeline import timeline
from tests.shops import basket

# On day 100, Ann is a weekly regular, Bob bought once yesterday, and three others have long gone.
EVENTS = timeline(
    {
        "ann": [basket(day, "soup") for day in (76, 83, 90, 97, 106)],
        "bob": [basket(99, "curry")],
        "newcomer": [basket(100.5, "soup"), basket(110, "soup")],
        **{f"gone-{n}": [basket(n, "pasta")] for n in range(3)},
    }.items()
)
SPLIT = at_time(EVENTS, basket(100).timestamp_us)


def test_the_figures_agree_with_counting_by_hand(bundle):
    results = forecast_results(bundle, SPLIT)
    assert (results.days, results.customers, results.ordered, results.mailed) == (10, 5, 1, 1)
    assert [results.who[name].reach for name in (MODEL, RECENT_REPEAT, RECENT)] == [1, 1, 0]
    assert results.who[RECENT].auc == 0.75
    assert (results.repeat_purchases, results.line_precision[FADING_COUNTS]) == (1, 1)
    assert (results.due.purchases, results.due.model, results.due.mean_gap) == pytest.approx((1, 2, 2), abs=0.01)
    assert len(forecast_tables(results)) == 3


def test_days_in_which_nobody_comes_back_give_no_auc(bundle):
    results = forecast_results(bundle, SPLIT, days=3)
    assert (results.ordered, results.who[MODEL].auc, results.due) == (0, None, None)


def test_last_baskets_have_no_common_future_to_forecast(bundle):
    events = timeline([("ann", [basket(0, "soup"), basket(1, "soup")]), ("bob", [basket(5, "tea"), basket(6, "tea")])])
    assert forecast_results(bundle, last_baskets(events, min_history=1)) is None
