"""How the last `nextbasket maintain` went. The client decodes it, so this module does not import Redis."""

from datetime import datetime
from typing import Literal

import msgspec

MaintenanceState = Literal["running", "succeeded", "failed", "interrupted"]


class MaintenanceStatus(msgspec.Struct, frozen=True):
    """Of `nextbasket maintain`."""

    state: MaintenanceState  # of the latest run
    started_at: datetime
    last_success_at: datetime | None  # the end of the last run in which no step failed
    failures: dict[str, str]  # by step, why it failed in the last run that reached its end
