"""Everything between a caller and the model: writes, reads, and each worker's live copy of the shop."""

from nextbasket.engine.engine import BULK, Engine, EngineOptions
from nextbasket.engine.observer import NullObserver, Observer
from nextbasket.engine.results import (
    Added,
    Amended,
    HistoryPage,
    ModelInfo,
    NewBasket,
    NoModelError,
    Outcome,
    Readiness,
    SampleUser,
    StoreInfo,
    UserData,
)
from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError

__all__ = [
    "BULK",
    "Added",
    "Amended",
    "Engine",
    "EngineOptions",
    "HistoryPage",
    "ModelInfo",
    "NewBasket",
    "NoModelError",
    "NullObserver",
    "Observer",
    "Outcome",
    "Readiness",
    "SampleUser",
    "StoreInfo",
    "StoreRefusedError",
    "StoreUnavailableError",
    "UserData",
]
