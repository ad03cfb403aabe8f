"""A recommendation's parameters reach the engine alike through every interface."""

import sys
from dataclasses import replace
from datetime import date

import httpx
import pytest
import typer
from typer.testing import CliRunner

from nextbasket.api.access import Access
from nextbasket.api.inputs.recommendations import RecommendationBody
from nextbasket.cli import exporting
from nextbasket.client import Client, RecommendationOptions, ServiceError
from nextbasket.scoring.query import Query
from tests.api.answers import refusal
from tests.api.applications import application, caller

DAY_US = 86_400_000_000
GIVEN = {
    "at": "1971-01-01",
    "location": "north",
    "within_days": 7,
    "due_within_days": 3,
    "due_after": "1970-01-02T00:00:00Z",
    "max_per_group": 1,
    "max_per_category": 2,
    "exclude_category": "Tobacco",
    "min_score": 0.25,
}
QUERY = Query(
    at_us=365 * DAY_US,
    hour_known=False,
    location="north",
    within_days=7,
    due_within_days=3,
    due_after_us=DAY_US,
    max_per_group=1,
    max_per_category=2,
    exclude_categories=("Tobacco",),
    min_score=0.25,
)


class RecordingEngine:
    async def recommend(self, user_id, query, at_given):
        self.query = query


@pytest.fixture
def app(tmp_path):
    app = application(tmp_path, Access())
    app.state.engine = RecordingEngine()
    return app


@pytest.mark.parametrize(("at", "hour_known"), [("1971-01-01", False), ("1971-01-01T00:00:00Z", True)])
async def test_a_get_carries_them_and_a_date_alone_has_no_hour(app, at, hour_known):
    await caller(app).get("/v1/users/a/recommendations", params=GIVEN | {"at": at})
    assert app.state.engine.query == replace(QUERY, hour_known=hour_known)


async def test_the_clients_post_carries_them(app):
    sent = []
    transport = httpx.MockTransport(lambda request: sent.append(request) or httpx.Response(400))
    with pytest.raises(ServiceError):
        Client(transport=transport).recommend("a", **GIVEN | {"at": date(1971, 1, 1), "exclude_category": ["Tobacco"]})
    await caller(app).send(sent[0])
    assert app.state.engine.query == QUERY


def test_export_carries_them(monkeypatch):
    queries, parse = [], exporting._query
    monkeypatch.setattr(
        exporting, "_query", lambda *given, **named: queries.append(parse(*given, **named)) or sys.exit()
    )
    command = typer.Typer()
    command.command()(exporting.export)
    CliRunner().invoke(command, ["next.csv", *(f"--{name.replace('_', '-')}={GIVEN[name]}" for name in GIVEN)])
    assert queries == [QUERY]


def test_the_client_offers_every_parameter_and_a_post_has_room_for_all():
    assert RecommendationOptions.__annotations__.keys() == RecommendationBody.model_fields.keys()
    defaults = RecommendationBody().model_dump()
    assert RecommendationBody.model_validate(defaults) == RecommendationBody()


@pytest.mark.parametrize(
    "parameter",
    [
        *("within_days=0.5", "within_days=366", "within_days=nan", "max_per_group=0", "max_per_category=1.5"),
        *("min_score=-1", "min_score=50", "location=", "due_after=2025-03-01", "at=2025-02-30"),
    ],
)
async def test_a_value_out_of_range_is_refused_by_name(app, parameter):
    assert refusal(await caller(app).get(f"/v1/recommendations?{parameter}")) == (422, parameter.partition("=")[0])
