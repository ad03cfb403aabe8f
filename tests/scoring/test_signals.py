"""Each signal's value before scaling, worked out on paper."""

import math

import numpy as np
import pytest

from nextbasket.customers.baskets import Basket
from nextbasket.customers.profile import NO_MODEL, SUGGESTION, TERMS, Encoding, assemble, divide, embedding_type
from nextbasket.scoring.query import Query
from nextbasket.scoring.request import Request
from nextbasket.scoring.selection import Selector
from nextbasket.scoring.signals import ALL_SIGNALS, SignalNames, Signals
from nextbasket.scoring.signals.group import GROUP_OF, group
from nextbasket.scoring.tables import Tables
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.item import ItemFacts
from tests.shops import basket, fold, shop_of

ITEMS = [ItemFacts("milk", category="dairy"), ItemFacts("cream", category="dairy"), ItemFacts("tea"), ItemFacts("jam")]
# Ann is asked about at noon on day 14, with tea and cream in her cart. Day 0 is a Monday.
ANN = [
    Basket("first", basket(0).timestamp_us, {"milk": 3.0}),
    basket(7, "milk", "tea", "cream", "jam"),
    basket(10, "tea"),
]
BEN = [basket(10, "milk")]
FADE = 2 ** (-1 / 12)


def tables():
    """Milk is a companion of tea and of cream, and shares its one word with cream."""
    zeros, no_index = np.zeros((5, 1), np.float32), np.full((5, 1), 4, np.int32)
    return Tables(
        **dict.fromkeys(Tables._fields, zeros)
        | {
            "correlation_index": no_index,
            "companion_index": np.array([[4], [0], [0], [4], [4]], np.int32),
            "companion_weight": np.array([[0], [0.1], [0.3], [0], [0]], np.float32),
            "words": np.array([[7], [7], [0], [0]], np.int16),
            "word_weights": np.array([[0.8], [0.5], [0], [0]], np.float32),
            "loyalty": np.array([[0.1, 0.2, 0.3]] * 2 + [[0, 0, 0]] * 2, np.float32),
        }
    )


def signals_of(histories, day, **query):
    """For the first customer, whose profile holds the terms 2 and 3 for every item."""
    shop, statistics = shop_of(histories), fold(histories[0])
    terms = np.array([(2, 3)] * len(statistics.rows), TERMS)
    encoding = Encoding(np.zeros(1, embedding_type(1, 1)), np.zeros(0, SUGGESTION), terms)
    profile = assemble(statistics.habits, *divide(statistics), NO_MODEL, encoding)
    selector = Selector(shop, Vocabulary(ITEMS, tables(), shop.items), ALL_SIGNALS)
    request = Request("ann", Query(basket(day).timestamp_us, **query), *profile)
    return Signals(selector.select([request]), empg_threshold=100)


def value(signals, name, item_id="milk"):
    if name in ALL_SIGNALS.per_visit:
        return signals[name][0]
    (position,) = np.flatnonzero(signals.candidates.item_rows == signals.candidates.shop.items.known([item_id]))
    return signals[name][position]


def faded(half_life, *ages):
    return sum(2 ** (-age / half_life) for age in ages)


def turns(fraction):
    return math.cos(2 * math.pi * fraction)


def mean_log(scale, *values):
    return np.mean(np.log1p(np.array(values) / scale))


# Ann bought milk 2 and 1 baskets before her last, which is 14.5 and 7.5 days ago; and cream with the second.
ANNS_MILK = {
    "baskets_1": 1 / 4 + 1 / 2,
    "baskets_3": faded(3, 2, 1),
    "baskets_12": faded(12, 2, 1),
    "baskets_50": faded(50, 2, 1),
    "focus": faded(25, 2) + faded(25, 1) / math.sqrt(4),
    "count": 2,
    "baskets_since_last": 2,
    "baskets_since_first": 3,
    "lines_since_last": 1,
    "last_gap_baskets": 1,
    "quantity": (3 + 1) / 2,
    "days_7": faded(7, 14.5, 7.5),
    "days_30": faded(30, 14.5, 7.5),
    "days_120": faded(120, 14.5, 7.5),
    "days_since_last": 7.5,
    "days_since_first": 14.5,
    "mean_gap_days": 7,
    "last_gap_days": 7,
    "empg": 2 / 1,  # two purchases, over the floor of one month
    "same_hour": turns(12 / 24) * faded(50, 2, 1) / (faded(50, 2, 1) + 1),
    "same_weekday": turns(0.5 / 7) * faded(50, 2, 1) / (faded(50, 2, 1) + 1),
    "correlation": 2,
    "neighbours": 3,
    "category_recent": faded(12, 2, 1, 1),
    "category_this_week": faded(7, 14.5, 7.5, 7.5),
    "category_items": 2,
    "category_again_next": 0.1,
    "category_again_soon": 0.2,
    "category_again_after_first": 0.3,
    # Her interest in cream, over one more than that in milk, tea, cream and jam.
    "name_likeness": 0.8 * 0.5 * FADE**0.5 / (1 + (FADE**2 + FADE) ** 0.5 + (FADE + 1) ** 0.5 + 2 * FADE**0.5),
    "cart_companions": 0.3 + 0.1,
    "cart_habit": 2**2 / (2**2 + 1**2 + 1),  # her second basket held two of the cart's items, and her third one
    "cart_category": 1 / 2,
    "buyers": 2,
    "returners": 1,
    "repeats": 1 + 1,
    "span_months": 7 / 30 + (7 / 30 + 3 / 30 + 1) / (2 + 1),  # milk's gap, and the mean of it, tea's and one month
    "buyer_months": ((8 - 0) + (8 - 10)) / 30 + 1,  # up to day 8, which follows the last closed day
}
ANNS_VISIT = {
    "baskets": 3,
    "items": 4,
    "lines": 6,
    "last_size": 1,
    "last_repeats": 1,
    "last_basket_gap_days": 3,
    "recent_baskets": 0.85**2 + 0.85 + 1,
    "recent_lines": 0.85**2 + 4 * 0.85 + 1,
    "recent_repeats": 0.85 + 1,
    "recent_days": 7 * 0.85 + 3,
    "hours_since_last_basket": 4.5 * 24,
    "cart_size": 2,
    "hour_cos": -1,
    "hour_sin": 0,
    "weekday_cos": turns(4.5 / 7),  # the circle starts on a Thursday, as 1970 did
    "weekday_sin": turns(4.5 / 7 - 1 / 4),
    # Over milk, tea, cream and jam.
    "mean_baskets_12": mean_log(0.02, FADE**2 + FADE, FADE + 1, FADE, FADE),
    "mean_days_30": mean_log(0.02, faded(30, 14.5, 7.5), faded(30, 7.5, 4.5), faded(30, 7.5), faded(30, 7.5)),
    "mean_quantity": mean_log(0.3, 2, 1, 1, 1),
    "mean_neighbours": 3,
}
# In a shop's first day, one of four customers buys milk, and nothing else. That is six hours before she is asked about.
FIRST_DAY = [[basket(0, "milk")], *[[basket(0, "tea")]] * 3]
SHARE, FOCUS_SHARE = (1 + 0.5) / 4, (1 + 0.15) / 4
TREND = (1 + 100 * SHARE) / (4 + 100)
EXPECTED = (1 + 4 * TREND) / (1 + 4)
FIRST_DAYS_MILK = {
    "share": SHARE,
    "focus_share": FOCUS_SHARE,
    "focus_trend": (1 + 100 * FOCUS_SHARE) / (4 + 100),
    "expected": EXPECTED,
    "cart_lift": 0.3 / (1 + 1) / EXPECTED,
    "mean_share": mean_log(1e-6, SHARE),
    "mean_focus_share": mean_log(1e-6, FOCUS_SHARE),
    "mean_trend_4": mean_log(1e-6, TREND),
    "mean_same_hour": turns(6 / 24) / 2,
    "mean_same_weekday": turns(0.25 / 7) / 2,
}


def sale(day, item_id, price, location):
    return Basket(str(day), basket(day).timestamp_us, {item_id: 1.0}, {item_id: price}, location)


def closed(half_life):
    """What a basket of the day before counts, now that today has had two baskets to that day's three."""
    return 2 ** (-2 / 3 / half_life)


def trend(half_life):
    """Milk was in one basket of each day, and its long-run share is (2 + 0.5) / 5."""
    return (1 + closed(half_life) + 100 * 0.5) / (2 + 3 * closed(half_life) + 100)


def among_returning(half_life):
    return (1 + 20 * trend(half_life)) / (2 + 20)


def price_change(half_life):
    """Milk's usual price is 4. It cost half of that today, and double the day before."""
    return 10 * math.log(2) * (closed(half_life) - 1) / (1 + closed(half_life) + 0.5)


# Two trading days of a shop with prices and locations. The first customer is asked about in the north.
TWO_DAYS = [
    [sale(0, "milk", 8, "north"), sale(7, "tea", 1, "south")],
    [sale(0, "tea", 1, "north"), sale(7, "milk", 2, "north")],
    [sale(0, "jam", 1, None)],
]
TYPICAL_PRICE = (8 * 2) ** (1 / 5)
FOLLOWS = (1 + 10 * among_returning(21)) / (1 + 10)  # her last basket held tea, and so did one before a basket of milk
TWO_DAYS_MILK = {
    **{f"trend_{int(days)}": trend(days) for days in (0.25, 1, 4, 21)},
    **{f"returning_{days}": among_returning(days) for days in (1, 4, 21)},
    **{f"price_change_{int(days)}": price_change(days) for days in (0.25, 1, 4)},
    "has_price": 1,
    "price_level": math.log(4 / TYPICAL_PRICE),
    "price_against_own": math.log(4 / TYPICAL_PRICE) - math.log(4 / TYPICAL_PRICE * 1 / TYPICAL_PRICE) / (2 + 1),
    "sold_here": 2,
    "expected_here": 3 * 0.5,
    "lift_here": math.log((2 + 0.5) / (1.5 + 0.5)),
    "visits_here": 1,
    "visits_elsewhere": 1,
    "bought_here": 1,
    "bought_elsewhere": 0,
    "own_lift_here": 2 * math.log((1 + 1) / (1 / 2 + 1)),
    "follows": FOLLOWS,
    **dict.fromkeys(("follows_lift", "follows_most"), math.log((FOLLOWS + 0.001) / (among_returning(21) + 0.001))),
}


@pytest.mark.parametrize(("name", "on_paper"), (ANNS_MILK | ANNS_VISIT).items())
def test_a_customers_signal_has_its_value_on_paper(name, on_paper):
    signals = signals_of([ANN, BEN], 14.5, cart=("tea", "cream"))
    assert value(signals, name) == pytest.approx(on_paper, rel=0.01, abs=1e-4)  # sums are kept in 64ths


@pytest.mark.parametrize(("name", "on_paper"), FIRST_DAYS_MILK.items())
def test_a_store_wide_signal_has_its_value_on_paper(name, on_paper):
    close = 0.01 if "same" in name else 1e-4
    assert value(signals_of(FIRST_DAY, 0.25, cart=("tea",)), name) == pytest.approx(on_paper, rel=close, abs=1e-4)


@pytest.mark.parametrize(("name", "on_paper"), TWO_DAYS_MILK.items())
def test_a_signal_of_trends_prices_locations_or_transitions_has_its_value_on_paper(name, on_paper):
    close = 0.02 if "price" in name else 1e-4  # a price's logarithm is rounded
    assert value(signals_of(TWO_DAYS, 7.25, location="north"), name) == pytest.approx(on_paper, rel=close)


def test_every_signal_has_a_value_on_paper():
    assert (ANNS_MILK | ANNS_VISIT | FIRST_DAYS_MILK | TWO_DAYS_MILK).keys() == set(ALL_SIGNALS.all)


def test_the_blend_reads_logs_in_the_order_asked_for_and_zero_for_an_item_never_bought():
    rows = signals_of([BEN, [basket(0, "tea")]], 11).scaled(("neighbours", "count", "correlation", "days_since_last"))
    assert rows == pytest.approx(np.array([[3, 0], [math.log(1 + 1 / 0.3), 0], [2, 0], [math.log(1 + 1 / 0.1), 0]]))


def test_only_the_groups_that_are_read_are_computed():
    signals = signals_of([ANN, BEN], 14.5)
    signals.scaled(SignalNames.of(["expected", "hour_cos"]).per_candidate)
    assert {GROUP_OF[name].compute.__name__ for name in signals} == {"expected_share", "store_wide"}


def test_two_groups_cannot_declare_one_name():
    with pytest.raises(ValueError, match="count"):
        group({"count": 1.0}, version=1)(lambda candidates, signals: {})
