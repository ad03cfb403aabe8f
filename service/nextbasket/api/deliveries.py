"""Counts of webhook deliveries, summed over the service's workers."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from typing import get_args

from prometheus_client import Gauge

from nextbasket.api.metrics import counter
from nextbasket.api.outputs.webhooks import PlatformStatus
from nextbasket.api.totals import Totals
from nextbasket.platforms.aliases import Platform
from nextbasket.platforms.events import IgnoredReason

_OUTCOMES = ("stored", "ignored", "refused", "failed")


class DeliveryCounts:
    """Create the worker's `Metrics` first: it sets the folder in which counters are kept."""

    def __init__(self, platforms: Collection[Platform]) -> None:
        self._platforms = platforms
        self._deliveries = counter("webhook_deliveries", "Deliveries, by outcome.", "platform", "outcome")
        self._ignored = counter("webhook_ignored", "Deliveries that changed nothing, by reason.", "platform", "reason")
        self._last = Gauge(
            "nextbasket_webhook_last_seconds",
            "Unix time of the last delivery with this outcome.",
            ["platform", "outcome"],
            registry=None,
            multiprocess_mode="max",
        )
        for platform in platforms:  # Prometheus's `increase` does not count a series' first value
            for outcome in _OUTCOMES:
                self._deliveries.labels(platform, outcome)

    def add(self, platform: Platform, outcome: str, reason: IgnoredReason | None = None) -> None:
        self._deliveries.labels(platform, outcome).inc()
        self._last.labels(platform, outcome).set(time.time())
        if reason:
            self._ignored.labels(platform, reason).inc()

    def status(self, totals: Totals) -> dict[str, PlatformStatus]:
        return {platform: _status(totals, platform) for platform in self._platforms}


def _status(totals: Totals, platform: Platform) -> PlatformStatus:
    def count(outcome: str) -> int:
        return totals.count("webhook_deliveries_total", platform=platform, outcome=outcome)

    def last(*outcomes: str) -> datetime | None:
        seconds = max(totals.count("webhook_last_seconds", platform=platform, outcome=each) for each in outcomes)
        return datetime.fromtimestamp(seconds, UTC) if seconds else None

    ignored = {
        reason: totals.count("webhook_ignored_total", platform=platform, reason=reason)
        for reason in get_args(IgnoredReason)
    }
    return PlatformStatus(
        last_delivery=last("stored", "ignored"),
        stored=count("stored"),
        ignored={reason: number for reason, number in ignored.items() if number},
        refused=count("refused"),
        last_refused=last("refused"),
        failed=count("failed"),
        last_failed=last("failed"),
    )
