"""A user while an edit works on them."""

from collections.abc import Iterable

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.customers.exposures import Exposures
from nextbasket.store.departures import Departure
from nextbasket.store.records import Merges, Record, Update, by_order


class Draft:
    """The stored record, and the changes to it. What an edit leaves as it was is not written."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.changed: dict[str, Entry] = {}
        self.muted: tuple[str, ...] | None = None
        self.merges: Merges | None = None
        self.exposures: Exposures | None = None
        self.erased = False
        self.departure: Departure | None = None

    @property
    def is_edited(self) -> bool:
        return bool(self.changed) or self.erased or (self.muted, self.merges, self.exposures) != (None, None, None)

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

    def erase_if_empty(self) -> None:
        """After a merge's mark or an exposure was removed, which may have been all there was."""
        record = self.record
        merges = record.merges if self.merges is None else self.merges
        exposures = record.exposures if self.exposures is None else self.exposures
        self.erased = record.whole and not (record.entries or record.muted or merges or exposures)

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
            self.record,
            self.changed,
            muted=self.muted,
            merges=self.merges,
            exposures=self.exposures,
            erase=self.erased,
            departure=self.departure,
        )


def _baskets_in(entries: Iterable[Entry | None]) -> list[Basket]:
    return sorted((entry for entry in entries if isinstance(entry, Basket)), key=by_order)
