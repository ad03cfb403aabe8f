"""A made-up corner shop, since no public data has years of near-daily baskets."""

import numpy as np

from nextbasket.customers.baskets import DAY_US, Basket

CUSTOMERS, DAYS, ITEMS, HABITS = 100, 3 * 365, 400, 30
_FIRST_DAY = 18_262  # 2020-01-01


def corner_shop() -> list[tuple[str, list[Basket]]]:
    """Customers use their items up at their own rates, change a habit about monthly, and buy a little on impulse."""
    rng = np.random.default_rng(0)
    appeal = 1 / np.arange(5, ITEMS + 5)
    appeal /= appeal.sum()
    histories = []
    for customer in range(CUSTOMERS):
        habits = rng.choice(ITEMS, HABITS, replace=False, p=appeal)
        gaps, baskets = rng.lognormal(2.2, 0.8, HABITS), []
        due = rng.random(HABITS) * gaps
        for day in np.flatnonzero(rng.random(DAYS) < 0.8).tolist():
            if rng.random() < 0.04:
                habits[rng.integers(HABITS)] = rng.choice(ITEMS, p=appeal)
            needed = (due <= day) & (rng.random(HABITS) < 0.7)
            due[needed] = day + gaps[needed] * rng.gamma(3, 1 / 3, needed.sum())
            items = [*habits[needed], *rng.choice(ITEMS, 1 + rng.poisson(0.5), p=appeal)]
            timestamp_us = int((_FIRST_DAY + day + rng.uniform(0.3, 0.8)) * DAY_US)
            baskets.append(Basket(f"{customer}-{day}", timestamp_us, dict.fromkeys(map(str, items), 1.0)))
        histories.append((str(customer), baskets))
    return histories
