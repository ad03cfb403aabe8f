import pytest

from nextbasket import limits
from nextbasket.client import Client
from tests.api.answers import history, refusal
from tests.servers import FULL_KEY

FACTS = {
    "name": "Coffee",
    "categories": ["Drinks", "Sale"],
    "price": 7.99,
    "attributes": {"url": "https://shop.example/coffee", "badges": ["new"]},
    "group": "coffees",
    "replaced_by": "espresso",
    "boost": 1.5,
    "unavailable_at": ["north"],
}
NO_FACTS = {"name": None, "category": None, "available": True, "recommendable": True}


def put(http, item_id, **facts):
    return http.put("/v1/items", json={"items": [{"item_id": item_id, **facts}]})


def test_null_keeps_a_fact_and_clear_removes_it(http, name):
    put(http, name, **FACTS)
    put(http, name, **dict.fromkeys(FACTS))
    assert http.get(f"/v1/items/{name}").json() == {"item_id": name, **NO_FACTS, "category": "Drinks", **FACTS}
    put(http, name, clear=list(FACTS))
    assert http.get(f"/v1/items/{name}").json() == {"item_id": name, **NO_FACTS}


def test_an_item_as_it_was_read_can_be_put_back(http, name):
    put(http, name, **FACTS)
    item = http.get(f"/v1/items/{name}").json()
    assert put(http, **item).status_code == 200
    assert http.get(f"/v1/items/{name}").json() == item


def test_a_recommendation_has_what_a_card_needs_until_the_item_is_removed(service, http, user, name):
    with Client(service.url, FULL_KEY) as client:
        client.add_basket(name, [name], basket_id="1")
        client.update_items([{"item_id": name, "price": 0, "attributes": FACTS["attributes"]}])
        (card,) = client.recommend(name, mode="repeat").items
        assert (card.price, card.attributes, client.item(name).price) == (0, FACTS["attributes"], 0)
        client.remove_item(name)
        (card,) = client.recommend(name, mode="repeat").items
        assert (card.price, card.attributes) == (None, None)
    assert refusal(http.get(f"/v1/items/{name}")) == (404, "item_id")
    assert history(http, user) == {"1": {name: 1}}


@pytest.mark.parametrize(
    ("facts", "field"),
    [
        ({"price": -1}, "items[0].price"),
        ({"boost": -1}, "items[0].boost"),
        ({"attributes": []}, "items[0].attributes"),
        ({"attributes": {"text": "x" * limits.MAX_ATTRIBUTE_BYTES}}, "items[0].attributes"),
        ({"categories": ["a"] * (limits.MAX_ITEM_CATEGORIES + 1)}, "items[0].categories"),
        ({"group": "x" * (limits.MAX_ID_LENGTH + 1)}, "items[0].group"),
        ({"clear": ["colour"]}, "items[0].clear[0]"),
        ({"clear": ["price"], "price": 1}, "items[0]"),
    ],
)
def test_a_bad_fact_is_refused_by_name(http, name, facts, field):
    assert refusal(put(http, name, **facts)) == (422, field)
    assert http.get(f"/v1/items/{name}").status_code == 404
