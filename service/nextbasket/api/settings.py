"""What the workers of one service are started with."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from nextbasket.api.access import Access
from nextbasket.api.outputs.status import Instance, StoreName
from nextbasket.engine import EngineOptions
from nextbasket.platforms.aliases import Platform


@dataclass(frozen=True, slots=True)
class ServiceSettings:
    redis_url: str
    models_dir: Path
    metrics_dir: Path  # shared by the workers, and empty at the start
    access: Access
    engine: EngineOptions
    log_reads: bool = False
    path_prefix: str = ""  # such as /nextbasket; every path also answers without it
    store_name: StoreName | None = None
    webhook_secrets: Mapping[Platform, Sequence[str]] = field(default_factory=dict, repr=False)
    instance: Instance = field(default_factory=lambda: Instance(secrets.token_hex(4), datetime.now(UTC)))
