import pytest

from nextbasket.client import Client
from tests.api.answers import refusal
from tests.servers import FULL_KEY


def lines(basket):
    return [(line["item_id"], line["quantity"], line.get("price")) for line in basket["items"]]


def test_prices_and_the_location_come_back_and_lines_of_one_item_weigh_by_quantity(http, user):
    items = [{"item_id": "a", "quantity": 3, "price": 2}, {"item_id": "a", "price": 6}, {"item_id": "b", "price": 0}]
    http.post(f"{user}/baskets", json={"items": [*items, "c"], "location": 12}).raise_for_status()
    for path in (user, f"{user}/baskets"):
        (stored,) = http.get(path).json()["baskets"]
        assert (lines(stored), stored["location"]) == ([("a", 4, 3), ("b", 1, 0), ("c", 1, None)], "12")


@pytest.mark.parametrize("price", [-1, "2.50", True, 1e13])
def test_a_price_is_a_number_from_zero(http, user, price):
    sent = http.post(f"{user}/baskets", json={"items": [{"item_id": "a", "price": price}]})
    assert refusal(sent) == (422, "items[0].price")


def test_the_client_sends_prices_and_an_amendment_keeps_the_location(service, name):
    with Client(service.url, FULL_KEY) as shop:
        shop.add_basket(name, [{"item_id": "a", "price": 2.5}], basket_id="1", location="web")
        shop.add_baskets([{"user_id": name, "items": [{"item_id": "b", "price": 1}], "location": "till"}])
        shop.amend_basket(name, "1", [{"item_id": "a", "price": 2}])
        assert [(each.location, each.items[0].price) for each in shop.history(name)] == [("web", 2), ("till", 1)]


def test_an_email_address_is_one_customer_in_any_letter_case(http, name):
    http.post(f"/v1/users/{name}@Example.com/baskets", json={"basket_id": "1", "items": ["a"]})
    http.post("/v1/baskets", json={"baskets": [{"user_id": f"{name}@EXAMPLE.com", "basket_id": "2", "items": ["b"]}]})
    assert len(http.get(f"/v1/users/{name}@example.COM").json()["baskets"]) == 2
    assert (
        http.post(f"/v1/users/{name}/merge", json={"from_user_id": f"{name}@eXample.com"}).json()["baskets_moved"] == 2
    )
