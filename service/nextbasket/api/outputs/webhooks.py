"""What a platform is told of its delivery, and what the status says of a platform."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from nextbasket.platforms.events import IgnoredReason


class DeliveryReceipt(Struct, omit_defaults=True):
    """It holds no data of the shop's."""

    outcome: Literal["stored", "ignored"]
    reason: IgnoredReason | None = None


class PlatformStatus(Struct):
    """Deliveries since the service started: `refused` ones had a wrong signature, and `failed` ones got a 503."""

    last_delivery: datetime | None
    stored: int
    ignored: dict[str, int]
    refused: int
    last_refused: datetime | None
    failed: int
    last_failed: datetime | None
