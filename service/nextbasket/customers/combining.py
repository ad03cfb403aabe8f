"""What becomes of a guest's entries in an account that may use the same basket ids."""

from collections.abc import Mapping

from msgspec.structs import replace

from nextbasket.customers.baskets import Basket, Cancellation, Entry, completed, content_digest
from nextbasket.limits import MAX_ID_LENGTH

_STEM = MAX_ID_LENGTH - 21  # leaves room for a digest


def combined(own: Entry | None, guest: Entry) -> Entry | None:
    """The entry that the account stores, given its `own` under the same id. None where it stores nothing."""
    if own is None:
        return guest
    if own.updated_us or guest.updated_us:  # an id from the shop's platform names one order
        return guest if (guest.updated_us or 0) > (own.updated_us or 0) else own
    if isinstance(guest, Cancellation):
        return guest if own.timestamp_us == guest.timestamp_us else None
    if isinstance(own, Cancellation) and own.timestamp_us in (guest.timestamp_us, None):
        return own
    if isinstance(own, Basket) and (one_order := completed(own, guest)):
        return one_order
    return replace(guest, basket_id=spare_id(guest))


def spare_id(guest: Basket) -> str:
    """The id of a guest's basket in an account that has another order under its own."""
    digest = content_digest(guest.timestamp_us, guest.items)
    return f"{guest.basket_id[:_STEM]}~{content_digest(guest.basket_id + digest, {})}"


def as_moved(account: Mapping[str, Entry], guest: Entry) -> Entry:
    """A guest's entry, under the id that an earlier merge gave it."""
    if isinstance(guest, Basket):
        moved_id = spare_id(guest)
    else:
        stem = f"{guest.basket_id[:_STEM]}~"
        moved_id = next((basket_id for basket_id in account if basket_id.startswith(stem)), guest.basket_id)
    return replace(guest, basket_id=moved_id) if moved_id in account else guest


def has_basket(account: Mapping[str, Entry], guest: Basket) -> bool:
    found = account.get(guest.basket_id), account.get(spare_id(guest))
    return any(isinstance(own, Basket) and own.timestamp_us == guest.timestamp_us for own in found)
