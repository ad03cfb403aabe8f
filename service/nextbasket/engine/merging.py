"""Moving a guest into an account. They lie in different shards, so it is a copy and then a conditional delete."""

from itertools import count

from nextbasket.core.baskets import Basket
from nextbasket.core.errors import InvalidInputError
from nextbasket.core.limits import MAX_ID_LENGTH, MAX_MUTED_ITEMS
from nextbasket.engine.adding import content_digest
from nextbasket.engine.edits import forget
from nextbasket.engine.writer import Draft, Writer, back_off
from nextbasket.store.records import Record

_STEM = MAX_ID_LENGTH - 21  # leaves room for a digest


async def merge(writer: Writer, guest_id: str, account_id: str) -> int:
    if guest_id == account_id:
        raise InvalidInputError("from_user_id", "must differ from the user who receives the baskets")
    guest_hash = content_digest(guest_id, {})
    for attempt in count(1):
        # The account is read first and always written. Then no merge can copy an older guest over a newer copy,
        # and two merges in opposite directions cannot both go on to delete.
        (account,) = await writer.users.read_whole([account_id])
        (guest,) = await writer.users.read_whole([guest_id])
        copy, erasure = _copy(guest, account, guest_hash), Draft(guest)
        if not forget(erasure) or (await writer.land(copy) and await writer.land(erasure)):
            break
        await back_off(attempt)

    def finish(draft: Draft) -> None:
        # If the notes differ, they belong to a later merge of the same guest.
        if copy.merges and draft.record.merges.get(guest_hash) == copy.merges[guest_hash]:
            draft.merges = {key: value for key, value in draft.record.merges.items() if key != guest_hash}

    await writer.edit_one(account_id, None, finish)
    return len(guest.history())


def _copy(guest: Record, account: Record, guest_hash: str) -> Draft:
    """The account notes what it has copied, so that a repeat carries over just what the guest changed since."""
    draft, notes = Draft(account), dict(account.merges.get(guest_hash, {}))
    for basket_id, basket in guest.baskets.items():
        digest, own = content_digest(basket.timestamp_us, basket.items), account.baskets.get(basket_id)
        if basket_id in notes:
            if notes[basket_id][0] == digest:
                continue
            target = notes[basket_id][1]
        elif own is None or own == basket:
            target = basket_id
        elif own.timestamp_us == basket.timestamp_us and not (own.items and basket.items):
            target, basket = basket_id, Basket(basket_id, own.timestamp_us, {})  # one order, cancelled on one side
        elif basket.items and (own.items or own.timestamp_us):
            target = f"{basket_id[:_STEM]}~{content_digest(basket_id + digest, {})}"  # two orders, one id
        else:
            continue  # a cancellation that the account has already, or one of an order that is not the account's
        draft.put(Basket(target, basket.timestamp_us, basket.items))
        notes[basket_id] = digest, target
    draft.muted = tuple(dict.fromkeys(account.muted + guest.muted))
    if len(draft.muted) > MAX_MUTED_ITEMS:
        raise InvalidInputError("from_user_id", f"the two users mute over {MAX_MUTED_ITEMS:,} items; unmute some first")
    draft.merges = account.merges | {guest_hash: notes}
    return draft
