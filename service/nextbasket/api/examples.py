"""An example of each response, for the OpenAPI document."""

from datetime import UTC, datetime, timedelta

from nextbasket.api.outputs.baskets import BatchResult, BatchResults, History, Purchase, Receipt, StoredBasket
from nextbasket.api.outputs.items import Item, Items, ItemsUpdated
from nextbasket.api.outputs.problems import FieldError, Problem
from nextbasket.api.outputs.status import Health, LiveAccuracy, Models, RouteTraffic, Status
from nextbasket.api.outputs.users import Merged, SampledUser, SampledUsers, UserExport
from nextbasket.api.outputs.webhooks import DeliveryReceipt
from nextbasket.experiments.experiment import Arm
from nextbasket.experiments.results import ArmResult, ExperimentList, ExperimentResult, ExperimentSettings, Lift
from nextbasket.scoring.query import Answer, Recommendation
from nextbasket.timing.forecast import Forecast

_TIME = datetime(2025, 3, 1, 9, 30, tzinfo=UTC)
_DAY = timedelta(days=1)
_VERSION = "20250301-030000"
_BASKET = StoredBasket("1001", _TIME, [Purchase("milk", 2, "Whole milk", "Dairy")])
_MILK = Item("milk", name="Whole milk", category="Dairy", price=1.2, available=True, recommendable=True)
_EMPTY = FieldError("items", "Give at least 1.")
_EXPERIMENT = ExperimentSettings("emails", _TIME, None, (Arm("none", 0.5, hold_out=True), Arm("sent", 0.5)))
_LIFT = Lift(0.1, 0.03, 0.18)
_ARMS = [
    ArmResult("none", 0.5, True, 10_000, 4_000, 6_000, 300_000, 0.6, 30),
    ArmResult("sent", 0.5, False, 10_000, 4_300, 6_600, 330_000, 0.66, 33, _LIFT, _LIFT, "better"),
]
_SUMMARY = "Arm sent helps: it raises revenue per customer by about 10% (+3.0% to +18%), compared with showing nothing."

EXAMPLES: dict[type, object] = {
    type(example): example
    for example in (
        Answer("anna", _VERSION, "learned", "personal", [Recommendation("milk", 0.62, "Whole milk", "Dairy")]),
        Forecast("anna", _VERSION, 7, 0.81, "active", _TIME + 6 * _DAY, _TIME + 4 * _DAY, _TIME + 11 * _DAY, _TIME, 7),
        Problem("about:blank", "Unprocessable Entity", 422, "items: Give at least 1.", [_EMPTY], "5f1c09ab-2a"),
        Receipt("stored", "anna", "1001", _TIME),
        BatchResults(
            [
                BatchResult(201, "stored", "anna", "1001", _TIME),
                BatchResult(422, "invalid", errors=[_EMPTY]),
            ]
        ),
        _BASKET,
        History([_BASKET], None),
        UserExport("anna", [_BASKET], cancelled=["0998"], muted=["anchovies"]),
        Merged("anna", 2),
        SampledUsers([SampledUser("anna", 41)]),
        _MILK,
        Items([_MILK]),
        ItemsUpdated(1),
        Models(active=None, versions=[]),
        DeliveryReceipt("ignored", "test_order"),
        _EXPERIMENT,
        ExperimentList([_EXPERIMENT]),
        ExperimentResult("emails", _TIME, None, "revenue", _ARMS, 640, False, [], _SUMMARY),
        Health("alive"),
        Status(
            time=_TIME,
            ready=True,
            store_problem=None,
            model_problem=None,
            model_version=_VERSION,
            users=1,
            baskets=41,
            latency_bounds=[0.001, 0.01],
            routes=[RouteTraffic("GET", "/v1/users/{user_id}/recommendations", 3, 0, 0, 0.004, [2, 1, 0])],
            answers=3,
            fallbacks=0,
            stored_lines=0,
            unknown_lines=0,
            accuracy=LiveAccuracy(0, None, None),
        ),
    )
}
