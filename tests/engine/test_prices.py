"""Prices, locations and the source's modification time, on their way through the store."""

import msgspec
import pytest
from msgspec.structs import replace

from nextbasket.customers.baskets import Basket, Cancellation
from nextbasket.engine import NewBasket
from nextbasket.jobs.importing import ImportReport, import_orders
from nextbasket.store.entries import decode_entry, encode_entry
from tests.stores import assert_sound, basket, day, history, orders_of

PLAIN = basket("1", 0, "jam", "tea")
PRICED = replace(PLAIN, prices={"jam": 0.0, "tea": 2.49}, location="web")


def sent(stored, basket_id="1"):
    return NewBasket(stored.items, basket_id, stored.timestamp_us, stored.prices, stored.location)


@pytest.mark.parametrize(
    "entry", [PRICED, replace(PLAIN, prices={"tea": 3}, updated_us=7), Cancellation("1"), Cancellation("1", 5, 7)]
)
def test_an_entry_is_stored_whole(entry):
    assert decode_entry("1", encode_entry(entry)) == entry


def test_fields_that_a_shop_does_not_use_take_no_bytes():
    assert encode_entry(PLAIN) == msgspec.msgpack.encode([day(0), {"jam": 1, "tea": 1}])


@pytest.mark.parametrize("basket_id", ["1", None])
@pytest.mark.parametrize("order", [(PLAIN, PRICED), (PRICED, PLAIN)])
async def test_a_retry_may_lack_or_add_prices_and_the_location(engine, basket_id, order):
    first, again = [await engine.add("anna", sent(each, basket_id)) for each in order]
    assert (first.outcome, again.outcome) == ("stored", "retry")
    assert await history(engine, "anna") == [replace(PRICED, basket_id=first.basket_id)]
    await assert_sound(engine)


@pytest.mark.parametrize("other", [{"prices": {"tea": 2.5}}, {"location": "till"}])
async def test_another_price_or_location_is_a_conflict(engine, other):
    await engine.add("anna", sent(PRICED))
    assert (await engine.add("anna", sent(replace(PRICED, **other)))).outcome == "conflict"
    assert (await import_orders(engine, orders_of([("anna", [replace(PRICED, **other)])]))).conflicts == [("anna", "1")]
    assert await history(engine, "anna") == [PRICED]


async def test_a_later_file_adds_prices_and_a_file_without_them_removes_none(engine):
    async def imported(stored, **options):
        return await import_orders(engine, orders_of([("anna", [stored])]), **options)

    await imported(PLAIN)
    assert await imported(PRICED) == ImportReport(already_stored=1, completed=1)
    assert await imported(PLAIN, overwrite=True) == ImportReport(already_stored=1)
    assert await imported(basket("1", 0, "tea"), overwrite=True) == ImportReport(amended=1)
    assert await history(engine, "anna") == [Basket("1", day(0), {"tea": 1}, {"tea": 2.49}, "web")]
    await assert_sound(engine)


@pytest.mark.parametrize(
    ("own", "guests", "merged"),
    [
        (None, replace(PRICED, updated_us=7), replace(PRICED, updated_us=7)),
        (PLAIN, PRICED, PRICED),
        (replace(PLAIN, updated_us=7), Cancellation("1", day(0), 6), replace(PLAIN, updated_us=7)),
        (replace(PLAIN, updated_us=7), Cancellation("1", day(0), 8), Cancellation("1", day(0), 8)),
        (basket("1", 0, "jam", "rye", "tea"), replace(PRICED, updated_us=7), replace(PRICED, updated_us=7)),
    ],
)
async def test_a_merge_keeps_prices_and_the_newest_state_of_an_order(engine, own, guests, merged):
    for user_id, entry in (("anna", own), ("guest", guests)):
        await engine.writer.edit_one(user_id, None, lambda draft, entry=entry: entry and draft.put(entry))
    await engine.merge("guest", "anna")
    (record,) = await engine.store.users.read_whole(["anna"])
    assert record.entries == {"1": merged}


async def test_a_failure_of_live_accuracy_fails_no_write(engine, monkeypatch, caplog):
    monkeypatch.setattr("nextbasket.engine.accuracy.LiveAccuracy._scores", lambda *_: 1 / 0)
    assert (await engine.add("anna", sent(PLAIN))).outcome == "stored"
    assert "live accuracy" in caplog.text
