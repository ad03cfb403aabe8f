"""A made-up shop whose habits are known, so that a test can tell whether they were learned."""

import random
from datetime import UTC, datetime

from nextbasket.customers.baskets import DAY_US, SECOND_US, Basket, to_microseconds
from nextbasket.shop.item import ItemFacts

START_US = to_microseconds(datetime(2024, 1, 1, tzinfo=UTC))
CYCLE = ("soup", "curry", "pasta")
STAPLES = tuple(f"staple-{n}" for n in range(12))
ODDS = tuple(f"odd-{n}" for n in range(40))
CATALOGUE = [
    ItemFacts(item_id, item_id.replace("-", " ").title(), category)
    for category, item_ids in {"meals": CYCLE, "staples": STAPLES, "odds": ODDS, "snacks": ("chips", "salsa")}.items()
    for item_id in item_ids
]


def planted_histories(users=60, baskets=14, seed=0):
    """Each user has two staples and eats the meals in turn; salsa goes with chips; the rest is noise."""
    rng, histories = random.Random(seed), []
    for user in range(users):
        staples, turn, history = rng.sample(STAPLES, 2), rng.randrange(3), []
        for n in range(baskets):
            items = [CYCLE[(turn + n) % 3], rng.choice(ODDS), *(item for item in staples if rng.random() < 0.9)]
            if rng.random() < 0.15:
                items += ["chips", "salsa"]
            timestamp_us = START_US + 7 * n * DAY_US + rng.randrange(5 * 86_400) * SECOND_US
            history.append(Basket(f"{user}-{n}", timestamp_us, dict.fromkeys(items, 1.0)))
        histories.append((f"user-{user}", history))
    return histories
