"""What the engine takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from nextbasket.customers.baskets import Basket
from nextbasket.errors import NextbasketError
from nextbasket.experiments.results import Participation
from nextbasket.model.manifest import Manifest
from nextbasket.store.errors import StoreErrorKind

# retry: the basket was there already; conflict: its id holds other content; cancelled: only an amendment restores it.
Outcome = Literal["stored", "retry", "conflict", "cancelled"]
Progress = Callable[[int], object]  # told how many more are done


class NoModelError(NextbasketError):
    def __init__(self) -> None:
        super().__init__("No model is active; run `nextbasket train`, or point --models at a trained one.")


@dataclass(frozen=True, slots=True)
class NewBasket:
    items: Mapping[str, float]  # item_id: quantity
    basket_id: str | None = None  # None derives it from the time and the items
    timestamp_us: int | None = None  # None is now
    prices: Mapping[str, float] = field(default_factory=dict)  # item_id: what one unit cost
    location: str | None = None

    def as_basket(self, basket_id: str, default_us: int) -> Basket:
        timestamp_us = default_us if self.timestamp_us is None else self.timestamp_us
        return Basket(basket_id, timestamp_us, self.items, self.prices, self.location)


@dataclass(frozen=True, slots=True)
class Added:
    """The id and time are those of the basket in the store."""

    outcome: Outcome
    basket_id: str
    timestamp_us: int


@dataclass(frozen=True, slots=True)
class Amended:
    basket: Basket
    created: bool  # the id was unknown, or cancelled


@dataclass(frozen=True, slots=True)
class HistoryPage:
    baskets: list[Basket]  # oldest first
    next: str | None  # the cursor of the next page


@dataclass(frozen=True, slots=True)
class UserData:
    """All that is kept about one user, apart from what derives from it."""

    user_id: str
    baskets: list[Basket]
    cancelled: list[str]  # basket ids
    muted: list[str]  # item ids
    experiments: list[Participation] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class SampleUser:
    user_id: str
    baskets: int


@dataclass(frozen=True, slots=True)
class Readiness:
    """Each field is what is wrong with that part, or None."""

    store: str | None
    model: str | None
    store_kind: StoreErrorKind | None = None

    @property
    def ready(self) -> bool:
        return self.store is None and self.model is None


@dataclass(frozen=True, slots=True)
class ModelInfo:
    active: Manifest | None  # the one that this worker serves
    versions: list[Manifest]  # every readable one in the folder


@dataclass(frozen=True, slots=True)
class StoreInfo:
    users: int
    baskets: int
