"""Made-up shops, since no public data has years of near-daily baskets, or customers as regular as subscribers."""

from collections import defaultdict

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


def subscription_shop(customers: int = 2_500, days: int = 540) -> list[tuple[str, list[Basket]]]:
    """Customers use up one to three items, each on a steady cycle. They now and then stock up, skip one, or leave."""
    rng = np.random.default_rng(1)
    lasts_days, histories = rng.choice([14, 21, 30, 30, 45, 60, 90], 30), []
    for customer in range(customers):
        joins, pace, jitter = rng.uniform(-100, days), rng.lognormal(0, 0.25), rng.choice([0.02, 0.05, 0.12])
        leaves = min(joins + rng.exponential(300), days)
        orders: defaultdict[int, dict[str, float]] = defaultdict(dict)
        for place, item in enumerate(rng.choice(len(lasts_days), rng.choice([1, 1, 2, 3]), replace=False)):
            day = joins + bool(place) * rng.uniform(0, 30)
            while day < leaves:
                quantity = 1.0 if rng.random() < 0.85 else float(rng.choice([2, 3, 6]))
                if day >= 0 and rng.random() > 0.04:
                    orders[int(day)][f"refill-{item}"] = quantity
                day += lasts_days[item] * pace * quantity * rng.lognormal(0, jitter)
        baskets = []
        for day, items in sorted(orders.items()):
            extra = {f"extra-{rng.integers(60)}": 1.0} if rng.random() < 0.2 else {}
            timestamp_us = int((_FIRST_DAY + day + rng.uniform(0.3, 0.9)) * DAY_US)
            baskets.append(Basket(f"{customer}-{day}", timestamp_us, items | extra))
        histories.append((str(customer), baskets))
    return [(user_id, baskets) for user_id, baskets in histories if baskets]
