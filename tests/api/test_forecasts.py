from datetime import UTC, date, datetime

import pytest

from nextbasket.client import Client
from tests.released.fixtures import HERE
from tests.servers import FULL_KEY, running_service


@pytest.fixture
def weekly(http, user):
    for day in (1, 8, 15, 22):
        http.post(f"{user}/baskets", json={"timestamp": f"2024-04-{day:02}T10:00:00Z", "items": ["soup"]})
    return user


def test_a_forecast_gives_a_probability_a_date_and_a_state(http, weekly):
    forecast = http.get(f"{weekly}/forecast", params={"at": "2024-04-25", "within_days": 10}).json()
    assert (forecast["state"], forecast["usual_interval_days"], forecast["within_days"]) == ("active", 7, 10)
    assert forecast["last_order_at"] == "2024-04-22T10:00:00Z"
    assert "2024-04-25" < forecast["earliest_order_at"] < forecast["expected_order_at"] < "2024-05-03"
    items = http.get(f"{weekly}/recommendations", params={"at": "2024-04-25", "within_days": 10}).json()["items"]
    assert 0 < items[0]["score"] <= forecast["order_probability"] < 1


def test_a_past_time_cuts_the_history(http, weekly):
    states = [http.get(f"{weekly}/forecast", params={"at": f"2024-04-0{day}"}).json()["state"] for day in (1, 2, 9)]
    assert states == ["unknown", "new", "active"]


def test_the_client_asks_for_a_forecast(service, weekly, name):
    with Client(service.url, FULL_KEY) as shop:
        assert shop.forecast(name).state == "lapsed"
        assert shop.forecast(name, at=date(2024, 4, 9)).last_order_at == datetime(2024, 4, 8, 10, tzinfo=UTC)


@pytest.mark.parametrize("days", [0, 366, "nan", "soon"])
def test_a_horizon_beyond_a_day_to_a_year_is_refused(http, user, days):
    response = http.get(f"{user}/forecast", params={"within_days": days})
    assert (response.status_code, response.json()["errors"][0]["field"]) == (422, "within_days")


def test_a_released_bundle_says_to_retrain(tmp_path):
    with running_service(tmp_path, HERE / "models") as service:
        for call in ("forecast", "recommendations?within_days=7"):
            response = service.http.get(f"/v1/users/ann/{call}")
            assert (response.status_code, "nextbasket train" in response.json()["detail"]) == (409, True)
