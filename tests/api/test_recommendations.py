from datetime import UTC, datetime, timedelta

import pytest

from nextbasket.scoring.query import STRATEGIES
from tests.api.answers import item_ids, refusal


@pytest.fixture
def regular(http, user, name):
    """Bought milk every week until a week ago, and rice every 60 days until a week ago."""
    milk, rice, now = f"{name}-milk", f"{name}-rice", datetime.now(UTC)
    days = [(7 * week, milk) for week in range(1, 9)] + [(7.5, rice), (67, rice), (127, rice)]
    baskets = [{"user_id": name, "timestamp": f"{now - timedelta(ago)}", "items": [item]} for ago, item in days]
    http.post("/v1/baskets", json={"baskets": baskets})
    http.put("/v1/items", json={"items": [{"item_id": milk, "name": "Milk", "category": name}]})
    return f"{user}/recommendations", milk, rice


def test_every_strategy_answers_best_first(http, regular):
    for strategy in STRATEGIES:
        answer = http.get(regular[0], params={"strategy": strategy, "k": 2}).json()
        first, second = answer["items"]
        assert answer["strategy"] == strategy
        assert first["score"] >= second["score"]


def test_a_posted_question_gets_the_answer_of_the_same_get(http, regular):
    url, milk, rice = regular
    question = {"k": 5, "at": datetime.now(UTC).isoformat(), "explain": True, "cart": [rice], "exclude": ["a", "b"]}
    got = http.get(url, params=question)
    assert got.json() == http.post(url, json=question).json()
    assert rice not in item_ids(got)
    assert len(item_ids(http.post(url, json={"k": 1.0}))) == 1
    assert item_ids(http.post(url, json={"allow": [milk, "never heard of"]})) == [milk]
    assert item_ids(http.post(url, json={"allow": []})) == []


def test_filters_reach_the_model(http, regular, name):
    url, milk, rice = regular
    assert set(item_ids(http.get(url, params={"mode": "repeat"}))) == {milk, rice}
    assert not {milk, rice} & set(item_ids(http.get(url, params={"mode": "new", "k": 100})))
    assert item_ids(http.get(url, params={"category": [name, "no such"]})) == [milk]
    assert item_ids(http.get(url, params={"due_within_days": 7})) == [milk]
    assert http.get(url, params={"k": "auto"}).json()["strategy"] == "learned"


def test_an_explanation_says_when_and_how_often(http, regular, name):
    (item,) = http.get(regular[0], params={"category": name, "explain": "true"}).json()["items"]
    assert (item["name"], item["category"], item["explanation"]["times_bought"]) == ("Milk", name, 8)


def test_a_past_time_sees_only_earlier_baskets(http, regular):
    url, _, rice = regular
    assert item_ids(http.get(url, params={"mode": "repeat", "at": f"{datetime.now(UTC) - timedelta(60)}"})) == [rice]


@pytest.mark.usefixtures("regular")
def test_strangers_get_labelled_best_sellers_unless_that_is_turned_off(http):
    for url, user_id in (("/v1/users/stranger/recommendations", "stranger"), ("/v1/recommendations", None)):
        answer = http.get(url, params={"k": 2}).json()
        assert (answer["user_id"], answer["source"], len(answer["items"])) == (user_id, "popular", 2)
        assert item_ids(http.get(url, params={"fallback": "false"})) == []


def test_an_anonymous_cart_is_left_out(http):
    first, *_ = item_ids(http.get("/v1/recommendations"))
    assert first not in item_ids(http.post("/v1/recommendations", json={"cart": [first]}))
    assert first not in item_ids(http.get("/v1/recommendations", params={"cart": first}))


@pytest.mark.parametrize(
    "query",
    [
        *(f"k={bad}" for bad in ("0", "101", "-1", "1.5", "ten", "", "1&k=2", "%C2%B2", "auto&strategy=empg")),
        *(f"at={bad}" for bad in ("1709294400000", "2024-03-01T12:00:00+01:00", "2100-01-01T00:00:00Z", "")),
        *(f"due_within_days={bad}" for bad in ("nan", "inf", "-1", "1e9")),
        *("strategy=best", "mode=old", "explain=maybe", "limit=5", "allow=a", "exclude=%FF"),
    ],
)
def test_a_bad_parameter_is_named(http, user, query):
    for url in (f"{user}/recommendations", "/v1/recommendations"):
        assert refusal(http.get(f"{url}?{query}")) == (422, query.partition("=")[0])


@pytest.mark.parametrize("question", [{"k": True}, {"k": 1.5}, {"cart": "a"}, {"explain": "yes"}, {"categories": []}])
def test_a_bad_field_of_a_posted_question_is_named(http, question):
    assert refusal(http.post("/v1/recommendations", json=question)) == (422, *question)
