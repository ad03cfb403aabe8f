from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from nextbasket import limits
from tests.api.answers import history, item_ids, refusal

JSON = {"Content-Type": "application/json"}
NOON = "2024-03-01T12:00:00Z"


def test_a_basket_is_stored_once_and_its_id_keeps_its_content(http, user, name):
    basket = {"basket_id": "1", "timestamp": NOON, "items": ["a", {"item_id": "b", "quantity": 0.5}]}
    first, again = http.post(f"{user}/baskets", json=basket), http.post(f"{user}/baskets", json=basket)
    receipt = {"user_id": name, "basket_id": "1", "timestamp": NOON}
    assert (first.status_code, first.json()) == (201, receipt | {"outcome": "stored"})
    assert (again.status_code, again.json()) == (200, receipt | {"outcome": "retry"})
    assert refusal(http.post(f"{user}/baskets", json=basket | {"items": ["c"]})) == (409, "basket_id")
    assert history(http, user) == {"1": {"a": 1, "b": 0.5}}


def test_integer_ids_are_their_decimal_text_and_lines_of_one_item_add_up(http, user):
    http.post(f"{user}/baskets", json={"basket_id": 12, "items": [7, "007", {"item_id": "7", "quantity": 2}]})
    assert history(http, user) == {"12": {"7": 3, "007": 1}}


@pytest.mark.parametrize(
    "sent", ["2024-03-01T12:00:00", "2024-03-01T13:30:00+01:30", "2024-03-01 12:00:00z", "2024-03-01T12:00:00.000Z"]
)
def test_times_come_back_in_utc(http, user, sent):
    assert http.post(f"{user}/baskets", json={"timestamp": sent, "items": ["a"]}).json()["timestamp"] == NOON


@pytest.mark.parametrize(
    "odd",
    ["007", "a@b.c", "naïve {x}", "gid://shopify/Customer/1", "x/baskets", "%2F", "5%", ".", "..", "a+b ?#", "\n\0"],
)
def test_ids_are_opaque(http, odd):
    segment = quote(odd, safe="").replace(".", "%2E")
    user = f"/v1/users/{segment}"
    assert http.post(f"{user}/baskets", json={"basket_id": odd, "items": [odd]}).json()["user_id"] == odd
    assert http.put(f"{user}/baskets/{segment}", json={"items": [odd, "b"]}).status_code == 200
    assert history(http, user) == {odd: {odd: 1, "b": 1}}
    answer = http.get(f"{user}/recommendations", params={"mode": "repeat", "exclude": "b"})
    assert (answer.json()["user_id"], item_ids(answer)) == (odd, [odd])
    assert item_ids(http.get(f"{user}/recommendations", params={"mode": "repeat", "exclude": odd})) == ["b"]
    assert http.delete(user).status_code == 204


@pytest.mark.parametrize("segment", ["%FF", "%ED%A0%80", "x" * (limits.MAX_ID_LENGTH + 1)])
def test_a_path_id_must_be_text_within_the_limit(http, segment):
    assert refusal(http.get(f"/v1/users/{segment}/recommendations")) == (422, "user_id")
    assert refusal(http.post(f"/v1/users/{segment}/baskets", json={"items": ["a"]})) == (422, "user_id")
    assert refusal(http.delete(f"/v1/users/a/baskets/{segment}")) == (422, "basket_id")


def test_an_ids_length_counts_characters_and_not_their_encoding(http):
    longest = "é" * limits.MAX_ID_LENGTH
    assert http.post(f"/v1/users/{longest}/baskets", json={"items": [longest]}).status_code == 201


def quantity(text):
    return f'{{"items": ["a", {{"item_id": "b", "quantity": {text}}}]}}', "items[1].quantity"


def timestamp(text):
    return f'{{"items": ["a"], "timestamp": {text}}}', "timestamp"


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("{}", "items"),
        ('{"items": []}', "items"),
        ('{"items": "a"}', "items"),
        *((f'{{"items": [{bad}]}}', "items[0].item_id") for bad in ('""', "null", "true", "1.5", "[]", r'"\ud800"')),
        ('{"items": [{"item_id": "a", "qty": 2}]}', "items[0].qty"),
        ('{"items": ["a"], "time": 1}', "time"),
        (r'{"items": ["a"], "\ud800": 1}', "body"),
        ('{"items": ["a"], "basket_id": ""}', "basket_id"),
        ('{"items": ["a", {"item_id": "a", "quantity": 1e9}]}', "items"),
        *map(quantity, ["NaN", "Infinity", "1e999", "0", "-1", '"2"', "true", "null", "1e10", "9" * 400]),
        *map(timestamp, ["1709294400000", '"1709294400000"', "1709294400", '"01/03/2024"', '"2024-02-30T00:00:00Z"']),
        *map(timestamp, ['"1969-12-31T23:59:59Z"', '"0001-01-01T00:00:00+23:00"', '"9999-12-31T23:59:59-23:00"']),
        timestamp(f'"{datetime.now(UTC) + timedelta(hours=26):%FT%TZ}"'),
        *((bad, "body") for bad in ("", "[]", "null", '{"items": ["a"')),
    ],
    ids=lambda value: value[:60],
)
def test_bad_input_names_its_field_and_stores_nothing(http, user, body, field):
    assert refusal(http.post(f"{user}/baskets", content=body, headers=JSON)) == (422, field)
    assert refusal(http.put(f"{user}/baskets/1", content=body, headers=JSON)) == (422, field)
    assert history(http, user) == {}


@pytest.mark.parametrize("body", [b"[" * 100_000, b'{"items": ["\xff"]}', b"9" * 10_000], ids=len)
def test_a_body_that_cannot_be_parsed_is_refused(http, user, body):
    assert refusal(http.post(f"{user}/baskets", content=body, headers=JSON)) == (400, "body")


def test_a_form_is_told_to_be_json(http, user):
    assert refusal(http.post(f"{user}/baskets", data={"items": "a"})) == (415, "Content-Type")


def test_a_cancelled_basket_comes_back_only_by_put(http, user):
    basket = {"basket_id": "1", "timestamp": NOON, "items": ["a"]}
    http.post(f"{user}/baskets", json=basket)
    amended = http.put(f"{user}/baskets/1", json={"items": ["b"]})
    assert (amended.status_code, amended.json()["timestamp"]) == (200, NOON)
    assert [http.delete(f"{user}/baskets/1").status_code for _ in range(2)] == [204, 204]
    assert refusal(http.post(f"{user}/baskets", json=basket)) == (409, "basket_id")
    assert history(http, user) == {}
    assert refusal(http.put(f"{user}/baskets/2", json=basket)) == (422, "basket_id")
    assert http.put(f"{user}/baskets/1", json=basket).status_code == 201
    assert history(http, user) == {"1": {"a": 1}}


def test_a_batch_gives_each_basket_its_own_result(http, user, name):
    one = {"user_id": name, "basket_id": "1", "items": ["a"]}
    baskets = [one, one | {"items": []}, one, 5, one | {"items": ["b"]}, one | {"basket_id": "2"}]
    results = http.post("/v1/baskets", json={"baskets": baskets}).json()["results"]
    assert [result["status"] for result in results] == [201, 422, 200, 422, 409, 201]
    assert results[1]["errors"][0]["field"] == "items"
    assert history(http, user) == {"1": {"a": 1}, "2": {"a": 1}}
    assert http.post("/v1/baskets", json={"baskets": [{}]}).json()["results"][0]["outcome"] == "invalid"


def test_history_is_paged_oldest_first_and_names_its_items(http, user, name):
    http.put("/v1/items", json={"items": [{"item_id": name, "name": "Tea", "category": "Drinks"}]})
    for day in (3, 1, 2):
        http.post(f"{user}/baskets", json={"basket_id": day, "timestamp": f"2024-03-0{day}", "items": [name]})
    first = http.get(f"{user}/baskets", params={"limit": 2}).json()
    last = http.get(f"{user}/baskets", params={"limit": 2, "cursor": first["next"]}).json()
    assert [basket["basket_id"] for basket in first["baskets"] + last["baskets"]] == ["1", "2", "3"]
    assert last["next"] is None
    assert last["baskets"][0]["items"] == [{"item_id": name, "quantity": 1, "name": "Tea", "category": "Drinks"}]
    assert refusal(http.get(f"{user}/baskets", params={"cursor": "é?"})) == (422, "cursor")
