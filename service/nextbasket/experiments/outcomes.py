"""What each customer of an experiment bought after their first exposure, and before it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nextbasket.customers.baskets import DAY_US, SECOND_US, Basket
from nextbasket.customers.exposures import Exposure
from nextbasket.experiments.experiment import Experiment

YEAR_DAYS, MONTH_DAYS = 365, 30
_TIME_ZONE_STEP_US = 15 * 60 * SECOND_US  # midnight in any time zone is a multiple of this


class Order(NamedTuple):
    timestamp_us: int
    revenue: float | None  # None where no line has a price


def order_of(basket: Basket) -> Order:
    revenue = sum(price * basket.items[item_id] for item_id, price in basket.prices.items())
    return Order(basket.timestamp_us, revenue if basket.prices else None)


class Outcome(NamedTuple):
    arm: int
    exposure_day: int  # counted from the experiment's start
    orders: int  # since the exposure, as are the next two
    priced_orders: int
    revenue: float
    month_orders: int  # in the month before the exposure
    month_revenue: float
    year_orders: int  # in the year before it
    year_revenue: float


OUTCOME = np.dtype(list(Outcome.__annotations__.items()))


def outcome_of(experiment: Experiment, exposure: Exposure, orders: Iterable[Order]) -> Outcome:
    since: list[float | None] = []
    month: list[float] = []
    year: list[float] = []
    for timestamp_us, revenue in orders:
        days_before = (exposure.at_us - timestamp_us) / DAY_US
        if exposure.precedes(timestamp_us):
            if experiment.stopped_us is None or timestamp_us <= experiment.stopped_us:
                since.append(revenue)
        elif days_before < 1 and timestamp_us % _TIME_ZONE_STEP_US == 0:
            continue  # dated by its day alone, so it may have come before the exposure or after it
        elif days_before <= YEAR_DAYS:
            year.append(revenue or 0)
            if days_before <= MONTH_DAYS:
                month.append(revenue or 0)
    priced = [revenue for revenue in since if revenue is not None]
    return Outcome(
        exposure.arm,
        exposure_day=max(exposure.at_us - experiment.started_us, 0) // DAY_US,
        orders=len(since),
        priced_orders=len(priced),
        revenue=sum(priced),
        month_orders=len(month),
        month_revenue=sum(month),
        year_orders=len(year),
        year_revenue=sum(year),
    )
