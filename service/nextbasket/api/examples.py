"""An example of each response, for the OpenAPI document."""

from datetime import UTC, datetime

from nextbasket.api import outputs
from nextbasket.scoring.query import Answer, Recommendation

_TIME = datetime(2025, 3, 1, 9, 30, tzinfo=UTC)
_VERSION = "20250301-030000"
_BASKET = outputs.StoredBasket("1001", _TIME, [outputs.Purchase("milk", 2, "Whole milk", "Dairy")])
_MILK = outputs.Item("milk", "Whole milk", "Dairy", available=True, recommendable=True)
_EMPTY = outputs.FieldError("items", "Give at least 1.")

EXAMPLES: dict[type, object] = {
    type(example): example
    for example in (
        Answer("anna", _VERSION, "learned", "personal", [Recommendation("milk", 0.62, "Whole milk", "Dairy")]),
        outputs.Problem("about:blank", "Unprocessable Entity", 422, "items: Give at least 1.", [_EMPTY], "5f1c09ab-2a"),
        outputs.Receipt("stored", "anna", "1001", _TIME),
        outputs.BatchResults(
            [
                outputs.BatchResult(201, "stored", "anna", "1001", _TIME),
                outputs.BatchResult(422, "invalid", errors=[_EMPTY]),
            ]
        ),
        _BASKET,
        outputs.History([_BASKET], None),
        outputs.UserExport("anna", [_BASKET], cancelled=["0998"], muted=["anchovies"]),
        outputs.Merged("anna", 2),
        outputs.SampledUsers([outputs.SampledUser("anna", 41)]),
        _MILK,
        outputs.Items([_MILK]),
        outputs.ItemsUpdated(1),
        outputs.Models(active=None, versions=[]),
        outputs.Health("alive"),
        outputs.Status(
            time=_TIME,
            ready=True,
            store_problem=None,
            model_problem=None,
            model_version=_VERSION,
            users=1,
            baskets=41,
            latency_bounds=[0.001, 0.01],
            routes=[outputs.RouteTraffic("GET", "/v1/users/{user_id}/recommendations", 3, 0, 0, 0.004, [2, 1, 0])],
            answers=3,
            fallbacks=0,
            stored_lines=0,
            unknown_lines=0,
            accuracy=outputs.LiveAccuracy(0, None, None),
        ),
    )
}
