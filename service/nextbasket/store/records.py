"""A user as the store holds them, and a change to that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import msgspec

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.customers.exposures import NO_EXPOSURES, Exposure, Exposures
from nextbasket.customers.pages import ALL_PAGES, is_paged, with_pages
from nextbasket.customers.profile import Profile
from nextbasket.shop.counts import Counts
from nextbasket.store import keys
from nextbasket.store.departures import Departure
from nextbasket.store.entries import decode_entry
from nextbasket.store.profile_fields import decode_profile


class MergeMark(msgspec.Struct, frozen=True):
    """What each user of an unfinished merge carries."""

    leaving: bool  # on the guest
    shard: int  # the other user's
    partner: str  # a salted hash of the other user's id
    copied: dict[str, tuple[str, str]] = {}  # on the account: each basket's id, with its digest and its id here
    copies: int = 0  # how often that was done


Merges = dict[str, MergeMark]  # by the merge's random token


_MUTED = msgspec.msgpack.Decoder(tuple[str, ...])
_EXPOSURES = msgspec.msgpack.Decoder(dict[str, Exposure])
_UNDO_RECORD = msgspec.msgpack.Decoder(Profile)
by_order = attrgetter("order")


@dataclass(slots=True)
class Record:
    user_id: str
    revision: bytes  # random, new with every change, and empty for an unknown user
    profile: Profile | None
    last_us: int  # the time of the last basket, where there is a profile
    muted: tuple[str, ...]
    merges: Merges
    exposures: Exposures
    entries: dict[str, Entry]  # by basket id
    whole: bool  # otherwise `entries` holds only the ids that were asked for
    pages: Collection[int]  # of which the profile holds every row
    undo_records: dict[int, Profile]  # by their baskets' numbers
    priority: bytes  # see `priority.py`
    marks: Sequence[bytes] | None = None  # of departures, where they were asked for; some may be other users'

    @property
    def prefix_revision(self) -> bytes:
        """Stays the same while only the baskets that have undo records change, or later ones."""
        return self.revision[: keys.PREFIX_REVISION_BYTES]

    def history(self) -> list[Basket]:
        return sorted((entry for entry in self.entries.values() if isinstance(entry, Basket)), key=by_order)

    def cancelled(self) -> list[str]:
        return sorted(entry.basket_id for entry in self.entries.values() if isinstance(entry, Cancellation))


@dataclass(slots=True)
class Update:
    """Lands only if the user is still as `record` saw them."""

    record: Record
    entries: Mapping[str, Entry] = field(default_factory=dict)  # those that are new or replace one of the record's
    profile: Profile | None = None  # None keeps it, here and below
    last_us: int = 0
    pages: Collection[int] = ALL_PAGES  # those that the profile changes, if it has any
    undo_records: dict[int, Profile | None] = field(default_factory=dict)  # None removes one
    changes_prefix: bool = False
    drop_profile: bool = False  # no basket is left
    counts: Counts = field(default_factory=dict)
    muted: tuple[str, ...] | None = None
    merges: Merges | None = None
    exposures: Exposures | None = None
    erase: bool = False
    departure: Departure | None = None  # to mark, with an erasure


def decode_record(user_id: str, fields: Mapping[bytes, bytes | None], whole: bool) -> Record:
    head, merges = fields.get(keys.HEAD), fields.get(keys.MERGES)
    last_us, head, tail = decode_profile(head, fields.get(keys.TAIL))
    profile = Profile(head, tail or b"") if head else None
    pages: Collection[int] = ALL_PAGES
    if profile and is_paged(profile.head):
        pages = [number for number, name in enumerate(keys.PAGES) if whole or name in fields]
        if pages:
            profile = with_pages(profile, (fields.get(keys.PAGES[number]) or b"" for number in pages))
    entries = (
        decode_entry(name[len(keys.BASKET) :].decode(), value)
        for name, value in fields.items()
        if value and name.startswith(keys.BASKET)
    )
    return Record(
        user_id,
        revision=fields.get(keys.REVISION) or b"",
        profile=profile,
        last_us=last_us,
        muted=decode_muted(fields.get(keys.MUTED)),
        merges=msgspec.msgpack.decode(merges, type=Merges) if merges else {},
        exposures=decode_exposures(fields.get(keys.EXPOSURES)),
        entries={entry.basket_id: entry for entry in entries},
        whole=whole,
        pages=pages,
        undo_records={
            int(name[len(keys.UNDO) :]): _UNDO_RECORD.decode(value)
            for name, value in fields.items()
            if value and name.startswith(keys.UNDO)
        },
        priority=fields.get(keys.PRIORITY) or b"",
    )


def decode_muted(data: bytes | None) -> tuple[str, ...]:
    return _MUTED.decode(data) if data else ()


def decode_exposures(data: bytes | None) -> Exposures:
    return _EXPOSURES.decode(data) if data else NO_EXPOSURES


def exposed_member(salt: str, user_id: str) -> bytes:
    """A shard lists the users of all experiments in one sorted set, where those of each lie together."""
    return f"{salt}:{user_id}".encode()
