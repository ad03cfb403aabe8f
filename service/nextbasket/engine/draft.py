"""A user while an edit works on them."""

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.store.departures import Departure
from nextbasket.store.records import Merges, Record


class Draft:
    """The stored record, and the changes to it. What an edit leaves as it was is not written."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.changed: dict[str, Entry] = {}
        self.muted: tuple[str, ...] | None = None
        self.merges: Merges | None = None
        self.erased = False
        self.departure: Departure | None = None

    @property
    def is_edited(self) -> bool:
        return bool(self.changed) or self.erased or self.muted is not None or self.merges is not None

    def get(self, basket_id: str) -> Entry | None:
        return self.changed.get(basket_id) or self.record.entries.get(basket_id)

    def new_baskets(self) -> list[Basket]:
        """Those whose ids the record does not have."""
        unknown = (entry for entry in self.changed.values() if entry.basket_id not in self.record.entries)
        return [entry for entry in unknown if isinstance(entry, Basket)]

    def put(self, entry: Entry) -> None:
        if entry != self.get(entry.basket_id):
            self.changed[entry.basket_id] = entry

    def cancel(self, basket_id: str, updated_us: int | None = None) -> bool:
        """Returns whether there was a basket to remove."""
        old = self.get(basket_id)
        if updated_us or not isinstance(old, Cancellation):
            self.put(Cancellation(basket_id, old.timestamp_us if old else None, updated_us))
        return isinstance(old, Basket)
