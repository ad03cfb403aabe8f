"""Marks of users who were forgotten or merged, which keep the shop's own records from bringing them back.

    mark = bucket | salt | (zeros | the departure) XOR SHAKE-256(salt | user id)

So a mark can be recognised and read only with the user's id in hand. Each has a salt of its own, which lets a backup
carry marks into any other store. The bucket, two bytes of the id's hash, narrows a search to a few marks.
"""

import os
from collections.abc import AsyncIterator, Iterable, Sequence
from hashlib import shake_256
from typing import NamedTuple

import msgspec

from nextbasket.store.keys import SHARDS, Shard, shard_of
from nextbasket.store.router import Router
from nextbasket.store.scripts import Command

_BUCKET_LENGTH, SALT_BYTES, _ZEROS = 4, 12, bytes(12)
_MARKS_AT_ONCE = 1_000


class Departure(NamedTuple):
    at_us: int
    through_us: int  # the orders up to this time went with the user; a basket can be dated ahead of the clock
    account_id: str | None  # None: forgotten


def mark_of(user_id: str, departure: Departure) -> bytes:
    salt = os.urandom(SALT_BYTES)
    return _bucket(user_id) + salt + masked(_ZEROS + msgspec.msgpack.encode(departure), salt, user_id)


def departures_in(marks: Iterable[bytes], user_id: str) -> list[Departure]:
    """Those of the marks that are this user's, oldest first."""
    salt_end = _BUCKET_LENGTH + SALT_BYTES
    unmasked = (masked(mark[salt_end:], mark[_BUCKET_LENGTH:salt_end], user_id) for mark in marks)
    own = (data.removeprefix(_ZEROS) for data in unmasked if data.startswith(_ZEROS))
    return sorted((msgspec.msgpack.decode(data, type=Departure) for data in own), key=lambda each: each.at_us)


def bucket_range(user_id: str) -> tuple[bytes, bytes]:
    """The bounds for ZRANGEBYLEX. A bucket is hexadecimal text, so its last byte can always be raised by one."""
    bucket = _bucket(user_id)
    return b"[" + bucket, b"(" + bucket[:-1] + bytes([bucket[-1] + 1])


def marks_command(user_id: str) -> Command:
    """Reads the marks that may be this user's."""
    shard = shard_of(user_id)
    return shard.slot, ("ZRANGEBYLEX", shard.departures, *bucket_range(user_id))


class Departures:
    """Apart from these calls, a user's marks are read and written together with the user."""

    def __init__(self, router: Router) -> None:
        self._router = router

    async def all(self) -> AsyncIterator[tuple[Shard, list[bytes]]]:
        for shard in SHARDS:
            start = b"-"
            while marks := await self._router.one(
                (shard.slot, ("ZRANGEBYLEX", shard.departures, start, "+", "LIMIT", 0, _MARKS_AT_ONCE))
            ):
                yield shard, marks
                start = b"(" + marks[-1]

    async def restore(self, shard: Shard, marks: Sequence[bytes]) -> None:
        """Takes one batch of `all`."""
        members = [word for mark in marks for word in (0, mark)]
        await self._router.write([(shard.slot, ("ZADD", shard.departures, *members))])

    async def withdraw_forgetting(self, user_id: str, since_us: int) -> None:
        shard, marks = shard_of(user_id), await self._router.one(marks_command(user_id))
        withdrawn = [
            mark
            for mark in marks
            if any(each.account_id is None and each.at_us >= since_us for each in departures_in([mark], user_id))
        ]
        await self._router.write([(shard.slot, ("ZREM", shard.departures, mark)) for mark in withdrawn])


def _bucket(user_id: str) -> bytes:
    return shake_256(user_id.encode()).hexdigest(_BUCKET_LENGTH // 2).encode()


def masked(data: bytes, salt: bytes, secret: str) -> bytes:
    """Its own inverse."""
    mask = shake_256(salt + secret.encode()).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))
