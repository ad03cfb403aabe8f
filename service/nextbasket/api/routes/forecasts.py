"""Whether and when a customer will order."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine
from nextbasket.api.inputs.forecasts import ForecastParameters
from nextbasket.api.inputs.paths import UserId
from nextbasket.api.openapi import described, reply
from nextbasket.scoring.query import forecast_of
from nextbasket.timing.forecast import Forecast

router = APIRouter(tags=["forecasts"])
_STATUSES = (200, "The forecast."), (409, "The active model has no timing model; train it again.")


@router.get("/v1/users/{user_id}/forecast", **described(Permission.READ, Forecast, *_STATUSES))
async def get_forecast(
    user_id: UserId, parameters: Annotated[ForecastParameters, Query()], engine: TheEngine
) -> Response:
    """The probability of an order within the days, when to expect it, and the customer's state in plain words."""
    answer = await engine.recommend(user_id, parameters.query(), at_given=parameters.at is not None)
    return reply(forecast_of(answer))
