"""A user as the store holds them, a change to that, and their bytes."""

import struct
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from operator import attrgetter

import msgspec

from nextbasket.customers.baskets import Basket
from nextbasket.customers.pages import ALL_PAGES, is_paged, paginate, with_pages
from nextbasket.customers.profile import Profile
from nextbasket.shop.counts import Counts
from nextbasket.store import keys


class MergeMark(msgspec.Struct, frozen=True):
    """What each user of an unfinished merge carries."""

    leaving: bool  # on the guest
    shard: int  # the other user's
    partner: str  # a salted hash of the other user's id
    copied: dict[str, tuple[str, str]] = {}  # on the account: each basket's id, with its digest and its id here


Merges = dict[str, MergeMark]  # by the merge's random token

TIME = struct.Struct(">q")  # big-endian, so that bytes sort as times do
_BASKET = msgspec.msgpack.Decoder(tuple[int, dict[str, float]])
_MUTED = msgspec.msgpack.Decoder(tuple[str, ...])
by_order = attrgetter("order")


@dataclass(slots=True)
class Record:
    user_id: str
    revision: bytes  # random, new with every change, and empty for an unknown user
    profile: Profile | None
    last_us: int  # the time of the last basket, where there is a profile
    muted: tuple[str, ...]
    merges: Merges
    baskets: dict[str, Basket]  # by id; one without items marks a cancellation
    whole: bool  # otherwise `baskets` holds only the ids that were asked for
    pages: Collection[int]  # of which the profile holds every row

    def history(self) -> list[Basket]:
        return sorted((basket for basket in self.baskets.values() if basket.items), key=by_order)

    def cancelled(self) -> list[str]:
        return sorted(basket_id for basket_id, basket in self.baskets.items() if not basket.items)


@dataclass(slots=True)
class Update:
    """Lands only if the user is still as `record` saw them."""

    record: Record
    baskets: Mapping[str, Basket] = field(default_factory=dict)  # those that are new or replace one of the record's
    profile: Profile | None = None  # None keeps it, here and below
    last_us: int = 0
    drop_profile: bool = False  # no basket is left
    counts: Counts = field(default_factory=dict)
    muted: tuple[str, ...] | None = None
    merges: Merges | None = None
    erase: bool = False


def decode_record(user_id: str, fields: Mapping[bytes, bytes | None], whole: bool) -> Record:
    head, merges = fields.get(keys.HEAD), fields.get(keys.MERGES)
    profile = Profile(head[TIME.size :], fields.get(keys.TAIL) or b"") if head else None
    pages: Collection[int] = ALL_PAGES
    if profile and is_paged(profile.head):
        pages = [number for number, name in enumerate(keys.PAGES) if whole or name in fields]
        if pages:
            profile = with_pages(profile, (fields.get(keys.PAGES[number]) or b"" for number in pages))
    baskets = (
        decode_basket(name[len(keys.BASKET) :].decode(), value)
        for name, value in fields.items()
        if value and name.startswith(keys.BASKET)
    )
    return Record(
        user_id,
        revision=fields.get(keys.REVISION) or b"",
        profile=profile,
        last_us=TIME.unpack_from(head)[0] if head else 0,
        muted=decode_muted(fields.get(keys.MUTED)),
        merges=msgspec.msgpack.decode(merges, type=Merges) if merges else {},
        baskets={basket.basket_id: basket for basket in baskets},
        whole=whole,
        pages=pages,
    )


def profile_fields(record: Record, profile: Profile, last_us: int) -> list[bytes]:
    """Names and values, for a profile that was made from this record."""
    tail, pages = paginate(profile, record.pages)
    fields = [keys.HEAD, TIME.pack(last_us) + profile.head, keys.TAIL, tail]
    for number, rows in pages.items():
        fields += keys.PAGES[number], rows
    return fields


def decode_muted(data: bytes | None) -> tuple[str, ...]:
    return _MUTED.decode(data) if data else ()


def encode_basket(basket: Basket) -> bytes:
    # A small whole number takes one byte, and a float nine.
    items = {item_id: amount if amount % 1 else int(amount) for item_id, amount in basket.items.items()}
    return msgspec.msgpack.encode((basket.timestamp_us, items))


def decode_basket(basket_id: str, data: bytes) -> Basket:
    return Basket(basket_id, *_BASKET.decode(data))


def timeline_entry(basket: Basket) -> bytes:
    return TIME.pack(basket.timestamp_us) + basket.basket_id.encode()
