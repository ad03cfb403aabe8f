import subprocess
import sys
from datetime import UTC, datetime

import httpx
import pytest

from nextbasket.client import Client, ServiceError
from tests.servers import FULL_KEY

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def client(service):
    with Client(service.url, FULL_KEY) as connected:
        yield connected


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("nextbasket.client.connection.time.sleep", taken.append)
    return taken


def test_a_customers_whole_life(client):
    user, guest, tea = "..", "gid://guest/1", "client/tea"
    client.update_items([{"item_id": tea, "name": "Client's tea"}])
    assert client.search_items("client's") == [client.item(tea)]
    assert client.add_basket(user, {tea: 2}, basket_id=".", timestamp=NOON.replace(tzinfo=None)).timestamp == NOON
    results = client.add_baskets(
        [{"user_id": guest, "items": ["jam"], "basket_id": "2"}, {"user_id": guest, "items": []}]
    )
    assert [result.outcome for result in results] == ["stored", "invalid"]
    assert client.merge_users(guest_id=guest, account_id=user).baskets_moved == 1
    assert client.amend_basket(user, ".", {tea: 3}).items[0].quantity == 3
    assert [basket.basket_id for basket in client.history(user, page_size=1)] == [".", "2"]
    client.cancel_basket(user, "2")
    client.mute_item(user, tea)
    assert client.recommend(user, mode="repeat").items == []
    client.unmute_item(user, tea)
    (item,) = client.recommend(user, mode="repeat", explain=True).items
    assert (item.name, item.explanation.usual_quantity) == ("Client's tea", 3)
    assert client.recommend(None).model_version == client.model().active.version == client.status().model_version
    client.forget_user(user)
    assert client.export_user(user).baskets == []


def test_a_refusal_carries_its_problem_and_is_not_retried(client, pauses):
    with pytest.raises(ServiceError, match="422 k: ") as raised:
        client.recommend("a", k=0)
    assert (raised.value.status, raised.value.problem.errors[0].field, pauses) == (422, "k", [])


def test_a_text_is_not_taken_for_its_letters(client):
    with pytest.raises(ServiceError, match="items"):
        client.add_basket("a", "milk")


def test_an_empty_id_cannot_turn_into_another_call(client):
    with pytest.raises(ValueError, match="empty"):
        client.cancel_basket("a", "")


def test_a_write_whose_answer_was_lost_is_stored_once(service, pauses):
    class LosesFirstAnswer(httpx.HTTPTransport):
        def handle_request(self, request):
            response = super().handle_request(request)
            if not pauses:
                response.close()
                raise httpx.ReadTimeout("lost")
            return response

    with Client(service.url, FULL_KEY, transport=LosesFirstAnswer()) as client:
        assert client.add_basket("lost-answer", ["a"]).outcome == "retry"
        assert len(list(client.history("lost-answer"))) == 1


def test_retries_wait_as_asked_and_end(pauses):
    busy = httpx.MockTransport(lambda _: httpx.Response(503, headers={"Retry-After": "2"}, text="<html>"))
    with pytest.raises(ServiceError) as raised:
        Client(retries=3, transport=busy).recommend("a")
    assert (raised.value.status, raised.value.problem, len(pauses)) == (503, None, 3)
    assert min(pauses) >= 2


def test_importing_it_loads_nothing_of_the_service():
    code = (
        "import sys, nextbasket.client; print({'numpy', 'fastapi', 'pydantic', 'redis', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
