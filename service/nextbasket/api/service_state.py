"""What `/metrics` and `/v1/status` ask of Redis."""

from contextlib import suppress
from dataclasses import dataclass

from nextbasket.engine import Engine, Readiness, StoreInfo, StoreUnavailableError
from nextbasket.store.maintenance_status import MaintenanceStatus


@dataclass(frozen=True, slots=True)
class ServiceState:
    readiness: Readiness
    store: StoreInfo | None = None  # None in an outage
    maintenance: MaintenanceStatus | None = None  # None in an outage, and before the first run


async def service_state(engine: Engine) -> ServiceState:
    readiness = await engine.readiness()
    if not readiness.store:
        with suppress(StoreUnavailableError):
            return ServiceState(readiness, await engine.store_info(), await engine.store.maintenance.status())
    return ServiceState(readiness)
