"""Deletions. WooCommerce's can be undone, and carry no time by which to order them."""

from msgspec.structs import replace

from nextbasket.customers.baskets import SECOND_US
from nextbasket.store.link_types import Trash

_OVERTAKING_US = 3_600 * SECOND_US  # how long a restoration waits for the deletion that it overtook
_REMEMBERED_DELETIONS = 8


def deleted(trash: Trash, delivery_id: str | None, now_us: int) -> Trash:
    """Without a `delivery_id`, the deletion is final."""
    if trash.final:
        return trash
    if delivery_id is None:
        return Trash(now_us, final=True)
    # A delivery's id comes from its second. Where the restoration shares it, this may be a second deletion.
    if delivery_id and delivery_id in trash.deletions and not (trash.restored and trash.restored[1] == delivery_id):
        return trash
    deletions = tuple(dict.fromkeys((*trash.deletions, delivery_id)))[-_REMEMBERED_DELETIONS:]
    undone = trash.early_us is not None and now_us < trash.early_us + _OVERTAKING_US
    return replace(trash, since_us=None if undone else trash.since_us or now_us, deletions=deletions, early_us=None)


def after_change(trash: Trash, updated_us: int, restored_by: str | None, now_us: int) -> Trash:
    """A restoration ends a deletion, and so does any change that was made after the deletion came."""
    if trash.final:
        return trash
    if restored_by is not None and _is_new_restoration(trash, updated_us, restored_by):
        early_us = None if trash.since_us else now_us
        return replace(trash, since_us=None, restored=(updated_us, restored_by), early_us=early_us)
    return replace(trash, since_us=None) if trash.since_us and trash.since_us < updated_us else trash


def _is_new_restoration(trash: Trash, updated_us: int, delivery_id: str) -> bool:
    if trash.restored is None:
        return True
    last_us, last_id = trash.restored
    return updated_us > last_us or (updated_us == last_us and delivery_id != last_id and trash.since_us is not None)
