import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket.platforms.deliveries import event_of, is_signed
from nextbasket.platforms.events import IgnoredError
from nextbasket.platforms.statuses import Meaning
from tests.deliveries import DAY, SHOPIFY, WOOCOMMERCE, Order

ORDER = Order(1001, "anna@example.com", {"tea": 2}, customer=7)


def with_line(delivery, **fields):
    return delivery.having(line_items=[delivery.content["line_items"][0] | fields])


def test_a_signature_is_the_base64_of_the_bodys_hmac():
    # RFC 4231's second test case.
    headers = {"x-shopify-hmac-sha256": "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="}
    assert is_signed("shopify", ["other", "Jefe"], headers, b"what do ya want for nothing?")
    assert not is_signed("shopify", ["Jefe"], headers, b"what do ya want for nothing? ")
    assert not is_signed("woocommerce", ["Jefe"], headers, b"what do ya want for nothing?")


@pytest.mark.parametrize(
    ("delivery", "reason"),
    [
        (SHOPIFY.order(ORDER).having(test=True), "test_order"),
        (SHOPIFY.order(Order(1, "", {"tea": 1})), "no_customer"),
        (WOOCOMMERCE.order(Order(1, "", {"tea": 1})), "no_customer"),
        (SHOPIFY.order(ORDER, "carts/update"), "unknown_topic"),
        (WOOCOMMERCE.order(ORDER, "coupon.created"), "unknown_topic"),
        (WOOCOMMERCE.order(ORDER).having(status="zzz"), "unknown_status"),
        (SHOPIFY.merge(1, 2, "failed"), "failed_merge"),
        (SHOPIFY.order(ORDER.later(99_999 * DAY)), "unreadable"),
        (with_line(SHOPIFY.order(ORDER), price="NaN"), "unreadable"),
        (SHOPIFY.order(ORDER, "orders/delete"), "unreadable"),
        (WOOCOMMERCE.product("tea", 0, "product.deleted"), "unreadable"),
    ],
)
def test_a_delivery_is_ignored_for_a_reason(delivery, reason):
    with pytest.raises(IgnoredError, match=reason):
        delivery.event()


def test_a_line_without_a_sku_goes_by_its_name():
    (line,) = with_line(SHOPIFY.order(ORDER), sku=None, name="Mug - Red").event().state.lines
    product = SHOPIFY.product("mug", {"mug-red": 1}, 0)
    product.content["variants"][0]["sku"] = ""
    assert line.item_id == product.event().variants[0].item_id == "Mug - Red"
    (line,) = with_line(WOOCOMMERCE.order(ORDER), sku="", name="Salt &amp; Pepper").event().state.lines
    assert line.item_id == "Salt & Pepper"


def test_a_tip_is_no_item():
    assert with_line(SHOPIFY.order(ORDER), sku=None, name="Tip").event().state.lines == ()


def test_a_price_is_what_one_unit_cost_after_the_lines_discount():
    assert with_line(SHOPIFY.order(ORDER), price="5.00", total_discount="3.00").event().state.lines[0].price == 3.5
    assert with_line(WOOCOMMERCE.order(ORDER), total="7.00").event().state.lines[0].price == 3.5


def test_a_line_bears_its_share_of_the_orders_discount_and_its_own_only_once():
    shares = [{"amount": "3.00"}, {"amount": "1.00"}]
    delivery = with_line(SHOPIFY.order(ORDER), price="5.00", total_discount="3.00", discount_allocations=shares)
    assert delivery.event().state.lines[0].price == 3


def test_a_sale_at_the_till_goes_by_its_phone_and_has_a_location():
    event = SHOPIFY.order(Order(1, "", {"tea": 1})).having(phone="+1 555 555 0100", location_id=5).event()
    assert (event.user_id, event.state.location) == ("+15555550100", "5")
    assert WOOCOMMERCE.order(ORDER).having(billing={"phone": "+1 555 555 0100"}).event().user_id == "+15555550100"


@pytest.mark.parametrize(
    ("meaning", "shopify", "woocommerce"),
    [
        (Meaning.PURCHASE, "pending authorized partially_paid paid partially_refunded", "pending on-hold completed"),
        (Meaning.CANCELLED, "refunded voided", "cancelled refunded"),
        (Meaning.UNPAID, "expired", "failed trash checkout-draft"),
    ],
)
def test_a_status_means_what_it_does_in_an_export(meaning, shopify, woocommerce):
    deliveries = [SHOPIFY.order(ORDER).having(financial_status=status) for status in shopify.split()]
    deliveries += [WOOCOMMERCE.order(ORDER).having(status=status) for status in woocommerce.split()]
    assert {delivery.event().state.meaning for delivery in deliveries} == {meaning}


_REFUNDED = ORDER.refunded({"tea": 1})
_DELIVERIES = [
    *(SHOPIFY.order(_REFUNDED), SHOPIFY.refund(_REFUNDED), SHOPIFY.product("tea", {"tea": 1}, 0)),
    *(SHOPIFY.level("tea", 1, 1, 0), SHOPIFY.customer(7, ORDER.email, 0), SHOPIFY.redaction(7, ORDER.email, ORDER)),
    *(WOOCOMMERCE.order(_REFUNDED), WOOCOMMERCE.product("tea", 0), WOOCOMMERCE.customer(7, ORDER.email, 0)),
]
_ODD_VALUES = [
    None,
    "",
    " ",
    0,
    -1,
    10**30,
    1e308,
    "inf",
    "\ud800",
    "x" * 2_000,
    [],
    {},
    True,
    "0001-01-01T00:00:00+14:00",
]


@settings(max_examples=500)
@given(st.sampled_from(_DELIVERIES), st.sampled_from(_ODD_VALUES), st.data())
def test_an_odd_value_anywhere_gives_an_event_or_a_reason(delivery, odd, data):
    holder = content = json.loads(delivery.body)
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list)):
            break
        holder = holder[key]
    holder[key] = odd
    with suppress(IgnoredError):
        assert type(event_of(delivery.platform, delivery.headers(), json.dumps(content).encode())) is type(
            delivery.event()
        )


@pytest.mark.parametrize(
    "delivery",
    [
        SHOPIFY.deliver("customers/delete", SHOPIFY.order(ORDER).content),
        SHOPIFY.deliver("customers/update", SHOPIFY.order(ORDER).content),
        WOOCOMMERCE.deliver("customer.deleted", WOOCOMMERCE.customer(7, ORDER.email, 0).content),
    ],
    ids=lambda delivery: delivery.topic,
)
def test_a_body_under_the_wrong_topic_changes_no_customer(delivery):
    with pytest.raises(IgnoredError, match="unreadable"):
        delivery.event()
