"""What the service says of a customer's next order. The client imports this, so it needs no numpy."""

from datetime import datetime
from typing import Literal

import msgspec

State = Literal["new", "active", "overdue", "lapsed", "unknown"]


class Forecast(msgspec.Struct, gc=False):
    """The three expected times hold if the customer orders within a year. A stranger has none."""

    user_id: str | None
    model_version: str
    within_days: float
    order_probability: float
    state: State
    expected_order_at: datetime | None = None  # as likely before as after
    earliest_order_at: datetime | None = None  # one order in ten comes sooner
    latest_order_at: datetime | None = None  # one in ten comes later
    last_order_at: datetime | None = None
    usual_interval_days: float | None = None  # between the customer's own visits; null until the second
