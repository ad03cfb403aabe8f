from collections import Counter

from nextbasket_training.timeline import paced, timeline
from tests.shops import basket


def test_training_keeps_every_basket_of_a_household_and_few_of_a_monitor():
    household = [basket(day + hour / 24, "milk") for day in range(30) for hour in (9, 18)]
    monitor = [basket(n * 7 / 1_000, "socks") for n in range(1_000)]
    events = paced(timeline([("household", household), ("monitor", monitor)]))
    assert Counter(event.user_id for event in events) == {"household": 60, "monitor": 4 + 13}
    assert [event.earlier for event in events if event.user_id == "monitor"] == list(range(17))
