"""The client's call for when a customer will order."""

from datetime import date, datetime

from nextbasket.client.connection import Connection, path_of
from nextbasket.timing.forecast import Forecast


class ForecastCalls(Connection):
    def forecast(self, user_id: str, *, within_days: float = 7, at: datetime | date | None = None) -> Forecast:
        moment = {} if at is None else {"at": at.isoformat()}
        return self._fetch(Forecast, "GET", path_of("users", user_id, "forecast"), within_days=within_days, **moment)
