"""Changes to what one user already has."""

from msgspec.structs import replace

from nextbasket.customers.baskets import Basket, Cancellation
from nextbasket.engine.clock import now_us
from nextbasket.engine.draft import Draft
from nextbasket.engine.results import Amended, NewBasket
from nextbasket.errors import InvalidInputError
from nextbasket.limits import MAX_MUTED_ITEMS
from nextbasket.store.departures import Departure


def amend(draft: Draft, basket_id: str, new: NewBasket) -> Amended:
    """Replaces the lines. A time or a location that is left out keeps its value."""
    old = draft.get(basket_id) or Cancellation(basket_id)
    basket = new.as_basket(basket_id, now_us() if old.timestamp_us is None else old.timestamp_us)
    location = new.location or (old.location if isinstance(old, Basket) else None)
    draft.put(basket := replace(basket, location=location, updated_us=old.updated_us))
    return Amended(basket, created=isinstance(old, Cancellation))


def mute(draft: Draft, item_id: str) -> None:
    muted = draft.record.muted
    if item_id not in muted:
        if len(muted) >= MAX_MUTED_ITEMS:
            raise InvalidInputError("item_id", f"a user can mute at most {MAX_MUTED_ITEMS:,} items; unmute one first")
        draft.muted = (*muted, item_id)


def unmute(draft: Draft, item_id: str) -> None:
    if item_id in draft.record.muted:
        draft.muted = tuple(other for other in draft.record.muted if other != item_id)


def forget(draft: Draft) -> bool:
    """Returns whether the user was known. Any id gets a departure mark, since its orders may still arrive."""
    depart(draft, account_id=None)
    return bool(draft.record.revision)


def depart(draft: Draft, account_id: str | None) -> None:
    at_us = now_us()
    draft.erased, draft.departure = True, Departure(at_us, max(at_us, draft.record.last_us), account_id)
