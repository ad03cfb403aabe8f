"""Shorthands for the tests of the store and the engine."""

import asyncio
import time

import polars as pl

from nextbasket.customers.baskets import DAY_US, Basket
from nextbasket.engine import Engine, EngineOptions, NewBasket, StoreUnavailableError
from nextbasket.jobs.checking import check_store
from nextbasket.orders import Orders, history_frame
from tests.planted import START_US


def opened(url, models_dir=None, observer=None, **options):
    """Follows other workers only when asked to, unless `poll_seconds` is given."""
    return Engine.open(
        url, models_dir, EngineOptions(**{"poll_seconds": 3_600, "timeout_seconds": 10} | options), observer
    )


def day(number):
    return START_US + int(number * DAY_US)


def basket(basket_id, day_number, *item_ids):
    return Basket(basket_id, day(day_number), dict.fromkeys(item_ids, 1.0))


def new(basket_id, day_number, *item_ids):
    return NewBasket(dict.fromkeys(item_ids, 1.0), basket_id, None if day_number is None else day(day_number))


def as_new(stored):
    return NewBasket(stored.items, stored.basket_id, stored.timestamp_us)


def orders_of(histories, cancelled=(), items=()):
    lines = history_frame(histories).sort("user_id", "timestamp", "basket_id", "item_id")
    return Orders(lines, list(cancelled), list(items), pl.DataFrame(), [])


async def history(engine, user_id):
    return (await engine.export_user(user_id)).baskets


async def derived(engine):
    """Every profile and every store-wide count."""
    profiles = {record.user_id: record.profile async for record in engine.store.users.records() if record.profile}
    return profiles, (await engine.store.ledger.load(every_day=True)).counts


async def assert_sound(engine):
    report = await check_store(engine)
    assert report.sound, report


async def eventually(call, seconds=60):
    """Repeats until the call gives something true, through any outage."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := await call():
                return result
        except StoreUnavailableError:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, "waited in vain"
        await asyncio.sleep(0.02)
