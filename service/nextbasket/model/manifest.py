"""What a bundle says about itself."""

from datetime import datetime
from typing import Literal

import msgspec

from nextbasket.model.train_options import NetworkName
from nextbasket.scoring.query import Strategy
from nextbasket.scoring.weights import FormulaWeights

BUNDLE_FORMAT = 2  # 1 is the same without `signal_versions` and further predictions


class DataSummary(msgspec.Struct, frozen=True):
    users: int
    baskets: int
    lines: int
    items: int
    first: datetime
    last: datetime


class ModelSettings(FormulaWeights, frozen=True):
    network: NetworkName
    loss: str
    seed: int
    window: int  # baskets that the network reads
    gamma: float | None  # None for DREAM, as is alpha
    alpha: float | None


class Scores(msgspec.Struct, frozen=True):
    """Means over baskets, at K = 10."""

    ndcg: float
    recall: float
    precision: float


class Validation(msgspec.Struct, frozen=True):
    start: datetime
    baskets: int
    scores: dict[Strategy, Scores]


class TimingSummary(msgspec.Struct, frozen=True):
    source: Literal["learned", "prior"]  # a shop too small or too young to learn from gets the prior
    signals_version: int
    return_visits: int  # days on which a customer came back
    typical_gap_days: float  # between a customer's visits


class Comparison(msgspec.Struct, frozen=True):
    """With the model that was active when this one was trained, on the same held-out baskets, at K = 10."""

    other_version: str
    baskets: int
    ndcg: float
    other_ndcg: float
    low: float  # the 95% interval of `ndcg - other_ndcg`
    high: float


class Manifest(msgspec.Struct, frozen=True):
    format: int
    version: str
    created: datetime
    default_strategy: Strategy
    data: DataSummary
    settings: ModelSettings
    validation: Validation
    signals: tuple[str, ...]  # that the blend reads, in the order of its inputs
    checksums: dict[str, str]  # file name: SHA-256
    signal_versions: dict[str, int] = {}  # as they were in training; 1 where none is given
    timing: TimingSummary | None = None  # None in format 1, which has no timing model
    comparison: Comparison | None = None  # None for a first model, and where too few baskets were held out
