"""Changes to what one user already has."""

from collections.abc import Mapping

from nextbasket.customers.baskets import Basket
from nextbasket.engine.clock import now_us
from nextbasket.engine.results import Amended
from nextbasket.engine.writer import Draft
from nextbasket.errors import InvalidInputError
from nextbasket.limits import MAX_MUTED_ITEMS


def amend(draft: Draft, basket_id: str, items: Mapping[str, float], timestamp_us: int | None) -> Amended:
    old = draft.get(basket_id)
    if timestamp_us is None:
        # The marker of a basket that never arrived has the time 0.
        timestamp_us = old.timestamp_us if old and (old.items or old.timestamp_us) else now_us()
    draft.put(basket := Basket(basket_id, timestamp_us, items))
    return Amended(basket, created=not (old and old.items))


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
    draft.erased = bool(draft.record.revision)
    return draft.erased
