"""What a bundle says about itself."""

from datetime import datetime

import msgspec

from nextbasket.model.train_options import NetworkName
from nextbasket.scoring.query import Strategy

BUNDLE_FORMAT = 1


class DataSummary(msgspec.Struct, frozen=True):
    users: int
    baskets: int
    lines: int
    items: int
    first: datetime
    last: datetime


class Settings(msgspec.Struct, frozen=True):
    network: NetworkName
    loss: str
    seed: int
    window: int  # baskets that the network reads
    gamma: float | None  # None for DREAM, as is alpha
    alpha: float | None
    empg_threshold: float
    empg_weight: float
    mpg_weight: float
    live_weight: float = 0  # in `hybrid`, of every item's live share of baskets


class Scores(msgspec.Struct, frozen=True):
    """Means over baskets, at K = 10."""

    ndcg: float
    recall: float
    precision: float


class Validation(msgspec.Struct, frozen=True):
    start: datetime
    baskets: int
    scores: dict[Strategy, Scores]


class Manifest(msgspec.Struct, frozen=True):
    format: int
    version: str
    created: datetime
    default_strategy: Strategy
    data: DataSummary
    settings: Settings
    validation: Validation
    signals: tuple[str, ...]
    checksums: dict[str, str]  # file name: SHA-256
