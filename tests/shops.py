"""Small shops in memory, built by the same fold and counts that the store uses."""

from hypothesis import strategies as st
from msgspec.structs import replace

from nextbasket.customers.baskets import DAY_US, Basket
from nextbasket.customers.fold import advance
from nextbasket.customers.statistics import NO_STATISTICS
from nextbasket.model.recommender import Recommender
from nextbasket.scoring.query import Query
from nextbasket.scoring.request import Request
from nextbasket.shop.counting import counts_added
from nextbasket.shop.shop import Shop
from tests.planted import START_US


def basket(day, *item_ids):
    return Basket(f"day-{day}", START_US + round(day * DAY_US), dict.fromkeys(item_ids, 1.0))


def fold(baskets):
    return advance(NO_STATISTICS, baskets)


def counts_of(histories):
    return counts_added((NO_STATISTICS, baskets) for baskets in histories)


def shop_of(histories):
    shop = Shop()
    shop.market.reset(counts_of(histories))
    return shop


class Served:
    """A model serving these users, with no Redis between."""

    def __init__(self, bundle, histories):
        self.histories = dict(histories)
        self.shop = shop_of(self.histories.values())
        self.shop.adopt(bundle.network.items)
        self.recommender = Recommender(bundle, self.shop)
        self.now_us = max((baskets[-1].timestamp_us for baskets in self.histories.values()), default=START_US) + DAY_US

    def request(self, user_id, **query):
        query = Query(**{"at_us": self.now_us} | query)
        if user_id not in self.histories:
            return Request(user_id, query)
        ((head, tail),) = self.recommender.profiles([fold(self.histories[user_id])])
        return Request(user_id, query, head, tail if self.recommender.needs_tail(query) else None)

    def answer(self, user_id, **query):
        return self.recommender.recommend([self.request(user_id, **query)])[0]

    def item_ids(self, user_id, **query):
        return [item.item_id for item in self.answer(user_id, **query).items]


histories = st.dictionaries(
    st.integers(0, 400).map(lambda n: n / 4), st.sets(st.sampled_from("abcdefgh"), min_size=1), max_size=12
).map(lambda days: [basket(day, *sorted(items)) for day, items in sorted(days.items())])


@st.composite
def detailed_histories(draw):
    """Some baskets have a location, and some a price for their first item."""
    prices, locations = st.sampled_from([None, 0, 0.5, 2, 3]), st.sampled_from([None, "north", "south"])
    history = []
    for each in draw(histories):
        priced = {} if (price := draw(prices)) is None else {min(each.items): price}
        history.append(replace(each, prices=priced, location=draw(locations)))
    return history
