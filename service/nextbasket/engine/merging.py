"""Moving a guest into an account. They lie in different shards, so it takes several commits.

The account is marked with a random token, and then the guest, who must carry no other. Once both carry it the merge is
decided, and whoever finds it in their way finishes it: a copy, then a conditional delete. A mark on only one
of the two decides nothing.
"""

import secrets
from collections.abc import Collection, Sequence
from hashlib import blake2b
from itertools import count

import msgspec
from msgspec.structs import replace

from nextbasket.customers.baskets import Basket, Entry, content_digest
from nextbasket.customers.combining import combined, has_basket, spare_id
from nextbasket.customers.exposures import earliest
from nextbasket.customers.ids import normalize_user_id
from nextbasket.engine.draft import Draft
from nextbasket.engine.edits import depart
from nextbasket.engine.writer import Writer, back_off
from nextbasket.errors import InvalidInputError
from nextbasket.limits import MAX_MUTED_ITEMS
from nextbasket.store.keys import SHARDS, shard_of
from nextbasket.store.reads import Wanted
from nextbasket.store.records import MergeMark, Record


async def merge(writer: Writer, guest_id: str, account_id: str) -> int:
    """Returns how many of the guest's baskets the account has afterwards."""
    if guest_id == account_id:
        raise InvalidInputError("from_user_id", "must differ from the user who receives the baskets")
    baskets: list[Basket] = []
    for attempt in count(1):
        account, guest = await _read(writer, account_id), await _read(writer, guest_id, None)
        baskets = guest.history() or baskets
        in_the_way = [(guest, token) for token in guest.merges] + [
            (account, token)
            for token, mark in account.merges.items()
            if mark.leaving or mark.partner == _disguised(guest_id, token)
        ]
        if in_the_way:
            await _settle(writer, *in_the_way[0], likely=(guest_id, account_id))
        elif guest.revision:
            if await _begin(writer, guest, account):
                break
        elif await writer.edit_one(guest_id, (), lambda draft: _redirect_unknown(draft, account_id)):
            break
        await back_off(attempt)
    basket_ids = [each for basket in baskets for each in (basket.basket_id, spare_id(basket))]
    owned = (await _read(writer, account_id, basket_ids)).entries
    return sum(has_basket(owned, basket) for basket in baskets)


def _redirect_unknown(draft: Draft, account_id: str) -> bool:
    """The guest's orders may be yet to come, in a file or a late webhook."""
    if not draft.record.revision:
        depart(draft, account_id)
    return draft.erased


async def _begin(writer: Writer, guest: Record, account: Record) -> bool:
    """Returns whether the merge also ended."""
    # The limit is checked only at the start, since a decided merge must be able to finish.
    # It does not apply to two spellings of one email address, which have to be merged.
    too_many = len({*account.muted, *guest.muted}) > max(MAX_MUTED_ITEMS, len(account.muted))
    if too_many and normalize_user_id(guest.user_id) != account.user_id:
        raise InvalidInputError("from_user_id", f"the two users mute over {MAX_MUTED_ITEMS:,} items; unmute some first")
    token = secrets.token_hex(12)

    def mark(partner: Record, leaving: bool) -> dict[str, MergeMark]:
        return {token: MergeMark(leaving, shard_of(partner.user_id).number, _disguised(partner.user_id, token))}

    def expect(draft: Draft) -> bool:
        if not any(other.leaving for other in draft.record.merges.values()):
            draft.merges = draft.record.merges | mark(guest, leaving=False)
        return bool(draft.merges)

    def claim(draft: Draft) -> bool:
        if draft.record.revision and not draft.record.merges:
            draft.merges = mark(account, leaving=True)
        return bool(draft.merges)

    return (
        await writer.edit_one(account.user_id, (), expect)
        and await writer.edit_one(guest.user_id, (), claim)
        and await _move(writer, guest.user_id, account.user_id, token)
    )


async def _settle(writer: Writer, user: Record, token: str, likely: tuple[str, str]) -> None:
    """One try to finish a merge that is decided, or else to remove its mark."""
    partner_id = await _partner_id(writer, user.merges[token], token, likely)
    if partner_id is None or token not in (await _read(writer, partner_id)).merges:
        # `user` was read before the partner, so the mark stays if a copy has been made since.
        await _unmark(writer, user, token, only_if=user.merges[token])
    elif user.merges[token].leaving:
        await _move(writer, user.user_id, partner_id, token)
    else:
        await _move(writer, partner_id, user.user_id, token)


async def _partner_id(writer: Writer, mark: MergeMark, token: str, likely: tuple[str, str]) -> str | None:
    """A mark holds no id, which would outlive a forgotten user. So a third user is looked for in their shard."""

    def among(user_ids: Sequence[str]) -> str | None:
        return next((user_id for user_id in user_ids if _disguised(user_id, token) == mark.partner), None)

    if found := among(likely):
        return found
    async for user_ids in writer.users.ids([SHARDS[mark.shard]]):
        if found := among(user_ids):
            return found
    return None


async def _move(writer: Writer, guest_id: str, account_id: str, token: str) -> bool:
    # The account's mark is read first and changed by every copy, so nobody can copy an older guest over a newer one.
    account, guest = await _read(writer, account_id), await _read(writer, guest_id, None)
    if (mark := account.merges.get(token)) is None or token not in guest.merges:
        return False

    def copy(draft: Draft) -> bool:
        if draft.record.merges.get(token) == mark:
            _copy(guest, draft, token)
        return draft.is_edited

    def erase(draft: Draft) -> bool:
        if draft.record.revision == guest.revision:
            depart(draft, account_id)
        return draft.is_edited

    basket_ids = {*guest.entries, *(moved_id for _, moved_id in mark.copied.values())}
    basket_ids.update(map(spare_id, guest.history()))
    if not (await writer.edit_one(account_id, basket_ids, copy) and await writer.edit_one(guest_id, (), erase)):
        return False
    await _unmark(writer, account, token)
    return True


async def _unmark(writer: Writer, user: Record, token: str, only_if: MergeMark | None = None) -> None:
    def unmark(draft: Draft) -> None:
        record = draft.record
        if token in record.merges and only_if in (None, record.merges[token]):
            draft.merges = {other: mark for other, mark in record.merges.items() if other != token}
            draft.erase_if_empty()

    await writer.edit_one(user.user_id, () if user.profile else None, unmark)


def _copy(guest: Record, draft: Draft, token: str) -> None:
    """The account notes what it has copied, so that a repeat carries over just what the guest changed since."""
    account, mark = draft.record, draft.record.merges[token]
    notes = dict(mark.copied)
    for basket_id, entry in guest.entries.items():
        digest = _digest(entry)
        if basket_id not in notes:
            moved = combined(account.entries.get(basket_id), entry)
        elif notes[basket_id][0] != digest:
            moved = replace(entry, basket_id=notes[basket_id][1])
        else:
            continue
        if moved:
            draft.put(moved)
            notes[basket_id] = digest, moved.basket_id
    draft.muted = tuple(dict.fromkeys(account.muted + guest.muted))
    draft.exposures = earliest(account.exposures, guest.exposures)
    draft.merges = account.merges | {token: replace(mark, copied=notes, copies=mark.copies + 1)}


async def _read(writer: Writer, user_id: str, basket_ids: Collection[str] | None = ()) -> Record:
    return (await writer.users.read([Wanted(user_id, basket_ids)]))[0]


def _digest(entry: Entry) -> str:
    """Of all that an entry holds, apart from its id."""
    content = msgspec.msgpack.encode(replace(entry, basket_id=""), order="sorted")
    return blake2b(content, digest_size=10).hexdigest()


def _disguised(user_id: str, token: str) -> str:
    return content_digest(token + user_id, {})
