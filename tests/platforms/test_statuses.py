import pytest

from nextbasket.platforms.statuses import Meaning, meaning

STATUSES = {
    Meaning.PURCHASE: "wc-on-hold|Pending payment|partially_refunded|Livré|In Bearbeitung|Shipped - Delivered to Buyer",
    Meaning.CANCELLED: "Commande annulée|Cancelled by customer|FULLY_REFUNDED|Rückerstattet|Geannuleerd|Отменён",
    Meaning.UNPAID: "expired|wc-checkout-draft|Payment failed|Échoué",
    Meaning.BROWSING: "remove_from_cart|addToCart|view_item",
    None: "Return rejected|Refund requested|Not delivered|7",
}


@pytest.mark.parametrize("right", STATUSES)
def test_a_status_means_what_its_words_say_and_a_doubtful_one_nothing(right):
    statuses = STATUSES[right].split("|")
    assert {status: meaning(status) for status in statuses} == dict.fromkeys(statuses, right)
