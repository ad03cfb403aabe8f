"""A user while an edit works on them."""

from collections.abc import Iterable

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.store.departures import Departure
from nextbasket.store.records import Merges, Record, Update, by_order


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

    def put(self, entry: Entry) -> None:
        if entry != self.get(entry.basket_id):
            self.changed[entry.basket_id] = entry

    def cancel(self, basket_id: str, updated_us: int | None = None) -> bool:
        """Returns whether there was a basket to remove."""
        old = self.get(basket_id)
        if updated_us or not isinstance(old, Cancellation):
            self.put(Cancellation(basket_id, old.timestamp_us if old else None, updated_us))
        return isinstance(old, Basket)

    def added(self) -> list[Basket]:
        """New baskets, and the new states of amended ones. In order, as are the next two."""
        return _baskets_in(self.changed.values())

    def removed(self) -> list[Basket]:
        """Stored baskets that are cancelled or amended."""
        return _baskets_in(map(self.record.entries.get, self.changed))

    def history(self) -> list[Basket]:
        """After the edit, as far as the record holds it."""
        return [] if self.erased else _baskets_in((self.record.entries | self.changed).values())

    def update(self) -> Update:
        return Update(
            self.record, self.changed, muted=self.muted, merges=self.merges, erase=self.erased, departure=self.departure
        )


def _baskets_in(entries: Iterable[Entry | None]) -> list[Basket]:
    return sorted((entry for entry in entries if isinstance(entry, Basket)), key=by_order)
