"""The parameters of a forecast."""

from pydantic import BaseModel, Field

from nextbasket import limits
from nextbasket.api.inputs.fields import VisitTime
from nextbasket.engine.clock import now_us
from nextbasket.scoring.query import Query

DEFAULT_WITHIN_DAYS = 7


class ForecastParameters(BaseModel):
    within_days: float = Field(
        DEFAULT_WITHIN_DAYS,
        ge=1,
        le=limits.MAX_WITHIN_DAYS,
        allow_inf_nan=False,
        description="The days from `at` that `order_probability` is for.",
    )
    at: VisitTime | None = Field(None, description="The time to look ahead from. The default is now.")

    def query(self) -> Query:
        at_us = now_us() if self.at is None else self.at.at_us
        return Query(at_us, k=0, within_days=self.within_days, with_forecast=True)
