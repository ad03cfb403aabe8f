"""A profile in a user's hash.

It is compressed with LZ4, which halves it in about two microseconds: the rows of items that were bought together
differ in little but their keys. Pages are stored as they are, since a write changes them one by one.
"""

import struct
from collections.abc import Collection

import lz4.block

from nextbasket.customers.pages import paginate
from nextbasket.customers.profile import Profile
from nextbasket.store import keys
from nextbasket.store.entries import TIME

_START = struct.Struct(">q2s")  # of the head's field: the last basket's time, and `_COMPRESSED`
_COMPRESSED = b"Z4"  # the first release has its profile's format here


def profile_fields(profile: Profile, last_us: int, page_numbers: Collection[int]) -> list[bytes]:
    """Names and values. The profile must hold every row of these pages."""
    tail, pages = paginate(profile, page_numbers)
    head = _START.pack(last_us, _COMPRESSED) + lz4.block.compress(profile.head)
    fields = [keys.HEAD, head, keys.TAIL, tail and lz4.block.compress(tail)]
    for number, rows in pages.items():
        fields += keys.PAGES[number], rows
    return fields


def decode_profile(head: bytes | None, tail: bytes | None) -> tuple[int, bytes | None, bytes | None]:
    """The last basket's time, the head and the tail, from their fields."""
    if not head:
        return 0, None, None
    last_us, kind = _START.unpack_from(head)
    if kind != _COMPRESSED:
        return last_us, head[TIME.size :], tail
    return last_us, lz4.block.decompress(head[_START.size :]), tail and lz4.block.decompress(tail)
