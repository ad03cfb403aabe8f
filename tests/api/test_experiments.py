import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from nextbasket.client import Arm, Client, ServiceError
from tests.servers import FULL_KEY, READ_KEY

ARMS = [{"name": "none", "share": 0.5, "hold_out": True}, {"name": "shown", "share": 0.5}]
READING = {"Authorization": f"Bearer {READ_KEY}"}


@pytest.fixture
def path(http, name):
    assert http.put(f"/v1/experiments/{name}", json={"arms": ARMS}).status_code == 201
    return f"/v1/experiments/{name}"


def test_a_read_key_exposes_customers_and_their_orders_since_make_the_result(http, name, path):
    users, baskets = [f"{name}-{n}" for n in range(80)], []
    for user in users:
        answer = http.get(f"/v1/users/{user}/recommendations", params={"experiment": name}, headers=READING).json()
        assert (answer["items"] == []) == (answer["source"] == "held_out") == (answer["arm"] == "none")
        now = datetime.now(UTC).replace(microsecond=0)
        for time, price in ((now, 20 if answer["arm"] == "shown" else 10), (now - timedelta(days=3), 50)):
            baskets += [{"user_id": user, "timestamp": time.isoformat(), "items": [{"item_id": name, "price": price}]}]
    http.post("/v1/baskets", json={"baskets": baskets})
    result = http.get(path).json()
    none, shown = result["arms"]
    assert none["customers"] + shown["customers"] == 80
    assert (none["revenue_per_customer"], shown["revenue_per_customer"], shown["orders_per_customer"]) == (10, 20, 1)
    assert shown["revenue_lift"]["low"] < 1 < shown["revenue_lift"]["high"]
    assert shown["revenue_lift"]["estimate"] == pytest.approx(1)
    assert http.get(path, headers=READING).status_code == 403


def test_an_email_is_one_customer_in_any_letter_case(http, name, path):
    for user in (f"{name}@example.com", f"{name}@Example.COM"):
        arm = http.post(f"/v1/users/{user}/recommendations", json={"experiment": name}).json()["arm"]
    assert sum(each["customers"] for each in http.get(path).json()["arms"]) == 1
    assert http.get(f"/v1/users/{user}").json()["experiments"][0]["arm"] == arm


def test_arms_cannot_change_but_may_be_sent_again(http, path):
    assert http.put(path, json={"arms": [arm | {"share": 50} for arm in ARMS]}).status_code == 200
    assert http.put(path, json={"arms": ARMS[::-1]}).status_code == 409


@pytest.mark.parametrize(
    ("second_arm", "remedy"),
    [
        (None, "at least 2"),
        ({"name": "none", "share": 0.5}, "a name of its own"),
        ({"name": "b", "share": 0.7}, "add up to 1.2"),
        ({"name": "b", "share": 0}, "share"),
        ({"name": "b", "share": 0.5, "hold_out": True, "strategy": "popular"}, "leave out its strategy"),
        ({"name": "b", "share": 0.5, "strategy": "best"}, "strategy"),
        ({"name": "b", "share": 0.5, "strategy": "mpg", "within_days": 7}, "learned"),
        ({"name": "b", "share": 0.5, "holdout": True}, "holdout"),
    ],
)
def test_wrong_arms_are_refused(http, name, second_arm, remedy):
    refusal = http.put(f"/v1/experiments/{name}", json={"arms": [ARMS[0], *filter(None, [second_arm])]})
    assert refusal.status_code == 422
    assert remedy in refusal.json()["detail"]
    assert http.get(f"/v1/experiments/{name}").status_code == 404


def test_the_recipe_runs(service, monkeypatch, capsys):
    monkeypatch.setenv("NEXTBASKET_URL", service.url)
    monkeypatch.setenv("NEXTBASKET_API_KEY", FULL_KEY)
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "It is too early" in capsys.readouterr().out


def test_an_experiments_whole_life_through_the_client(service, name):
    name += "/ü"
    with Client(service.url, FULL_KEY) as client:
        arms = (Arm("few", 0.5, k=1), Arm("fewer", 0.5, k=1, exclude=("milk",)))
        assert client.start_experiment(name, arms).arms == arms
        assert client.recommend(name, experiment=name).arm in ("few", "fewer")
        assert client.recommend(None, experiment=name).arm == "few"
        assert client.experiment_result(name).summary.startswith("It is too early")
        assert client.stop_experiment(name) in client.experiments()
        assert client.recommend(name, experiment=name).arm is None
        client.delete_experiment(name)
        with pytest.raises(ServiceError, match="422 experiment"):
            client.recommend(name, experiment=name)
