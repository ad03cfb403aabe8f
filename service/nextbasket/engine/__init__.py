"""Everything between a caller and the model: writes, reads, and each worker's live copy of the shop."""

from nextbasket.engine.engine import BULK, Engine, EngineOptions
from nextbasket.engine.results import Added, NewBasket, NoModelError, Readiness, StoreInfo, UserData
from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError

__all__ = [
    "BULK",
    "Added",
    "Engine",
    "EngineOptions",
    "NewBasket",
    "NoModelError",
    "Readiness",
    "StoreInfo",
    "StoreRefusedError",
    "StoreUnavailableError",
    "UserData",
]
