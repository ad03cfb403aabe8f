"""Shorthands for the tests of experiments in the engine."""

from itertools import count

from nextbasket.engine import NewBasket
from nextbasket.engine.clock import now_us
from nextbasket.scoring.query import Query


def ask(engine, user_id, name="test", **settings):
    return engine.recommend(user_id, Query(now_us(), experiment=name, **settings))


def order(price, basket_id=None, timestamp_us=None):
    return NewBasket({"tea": 2}, basket_id, timestamp_us, {"tea": price / 2})


def user_in(experiment, arm, prefix="user"):
    return next(user_id for user_id in (f"{prefix}-{n}" for n in count()) if experiment.assign(user_id) == arm)


async def totals(engine, name="test"):
    """For each arm: customers, orders and revenue."""
    return [(arm.customers, arm.orders, arm.revenue) for arm in (await engine.experiments.result(name)).arms]
