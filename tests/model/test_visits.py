"""When and by whom a list is asked for must not be moved by what is unknown, or by one other customer."""

import pytest

from nextbasket.customers.baskets import DAY_US
from tests.planted import ODDS, planted_histories
from tests.shops import Served, basket


def chances(served, user_id, **query):
    return {item.item_id: item.score for item in served.answer(user_id, k=100, **query).items}


def test_a_date_alone_is_scored_at_the_customers_usual_hour_in_any_time_zone(bundle):
    mornings = [basket(day + 9 / 24, "staple-1", "soup") for day in range(0, 92, 7)]
    served, midnight_us = Served(bundle, [*planted_histories(), ("ann", mornings)]), basket(98).timestamp_us
    at_nine = chances(served, "ann", at_us=midnight_us + 9 * DAY_US // 24)
    for hours_from_utc in (-8, 0, 2):
        local_midnight_us = midnight_us - hours_from_utc * DAY_US // 24
        assert chances(served, "ann", at_us=local_midnight_us, hour_known=False) == pytest.approx(at_nine, abs=0.002)


def test_an_unknown_visitors_unknown_hour_is_no_hour_at_all(bundle):
    served = Served(bundle, planted_histories())
    request = served.request(None, at_us=basket(98).timestamp_us, hour_known=False)
    assert served.recommender._selector.select([request]).clock[:2, 0].tolist() == [0, 0]


@pytest.mark.parametrize("days", [0.5, 7])
@pytest.mark.parametrize("query", [{}, {"mode": "new"}, {"strategy": "popular"}, {"strategy": "hybrid"}])
def test_a_thousand_baskets_from_one_id_put_nothing_on_anyone_elses_list(bundle, days, query):
    unpopular = [f"dusty-{n}" for n in range(10)]
    monitor = [basket(96 - days + n * days / 1_000, *unpopular) for n in range(1_000)]
    served = Served(bundle, [*planted_histories(users=200), ("monitor", monitor)])
    listed = {item_id for n in range(30) for item_id in served.item_ids(f"user-{n}", **query)}
    assert listed & set(ODDS) or query.get("strategy")  # the lists do reach rare items
    assert not listed.intersection(unpopular)
