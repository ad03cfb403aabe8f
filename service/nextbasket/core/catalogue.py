"""What the shop says about an item."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ItemFacts:
    """`None` means "not said": the field keeps its value."""

    item_id: str
    name: str | None = None
    category: str | None = None
    available: bool | None = None
    recommendable: bool | None = None
