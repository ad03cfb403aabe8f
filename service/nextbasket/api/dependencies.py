"""What the routes are handed."""

from typing import Annotated, Any

from fastapi import Depends, Request

from nextbasket.api.deliveries import DeliveryCounts
from nextbasket.api.metrics import Metrics
from nextbasket.api.settings import ServiceSettings
from nextbasket.api.totals import Snapshots
from nextbasket.engine import Engine


def from_state(name: str) -> Any:
    """A dependency on what the application keeps as `app.state.NAME`."""

    async def kept(request: Request) -> object:
        return request.app.state[name]

    return Depends(kept)


TheDeliveryCounts = Annotated[DeliveryCounts, from_state("deliveries")]
TheEngine = Annotated[Engine, from_state("engine")]
TheMetrics = Annotated[Metrics, from_state("metrics")]
TheSettings = Annotated[ServiceSettings, from_state("settings")]
TheSnapshots = Annotated[Snapshots, from_state("snapshots")]
