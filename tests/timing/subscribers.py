"""A made-up shop of regulars, so that a test can tell whether their rhythms were learned."""

import random

from nextbasket.customers.baskets import DAY_US, Basket
from tests.planted import START_US

DAYS = 360
LASTS_DAYS = {"coffee": 30, "filters": 60, "beans": 14}


def order(day, **quantities):
    return Basket(f"day-{day}", START_US + round(day * DAY_US), {item: float(n) for item, n in quantities.items()})


def every(gap_days, times, until, item_id="coffee"):
    return [order(until - n * gap_days, **{item_id: 1}) for n in reversed(range(times))]


def subscribers(customers=500, seed=0):
    """Each uses one item up at their own pace, now and then takes more, and leaves one day. A mug is bought once."""
    rng, histories = random.Random(seed), []
    for customer in range(customers):
        item_id, day = rng.choice(sorted(LASTS_DAYS)), rng.uniform(0, DAYS)
        lasts_days, leaves = LASTS_DAYS[item_id] * rng.uniform(0.8, 1.25), day + rng.expovariate(1 / 400)
        history = [order(day, mug=1, **{item_id: 1})]
        while (day := day + lasts_days * history[-1].items[item_id] * rng.gauss(1, 0.03)) < min(leaves, DAYS):
            history.append(order(day, **{item_id: rng.choice([2, 3]) if rng.random() < 0.1 else 1}))
        histories.append((f"subscriber-{customer}", history))
    return histories
