"""All that cannot be derived again, as gzipped JSON Lines: a header, items, users. gzip's checksum guards the rest."""

import gzip
import os
import zlib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.engine.draft import Draft
from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.errors import NextbasketError
from nextbasket.jobs.importing import edit_in_bulk
from nextbasket.shop.stored_item import StoredItem
from nextbasket.store.keys import SHARDS, shard_of
from nextbasket.store.records import Merges, Record

BACKUP_FORMAT = 2


class BackupError(NextbasketError):
    """A backup cannot be written, read or restored."""


class _Header(msgspec.Struct):
    nextbasket_backup: int


class _Items(msgspec.Struct, tag="items"):
    items: list[StoredItem]


class _User(msgspec.Struct, tag="user", omit_defaults=True):
    user_id: str
    baskets: list[Basket]
    cancelled: list[Cancellation] = []
    muted: tuple[str, ...] = ()
    merges: Merges = {}

    def entries(self) -> list[Entry]:
        """Format 1 lists a cancellation as a basket without items."""
        listed = (
            basket if basket.items else Cancellation(basket.basket_id, basket.timestamp_us or None)
            for basket in self.baskets
        )
        return [*listed, *self.cancelled]


class _UserAgain(_User, tag="again"):
    """A user who changed during the backup. It only adds to their first entry, if there is one."""


async def write_backup(engine: Engine, path: Path, progress: Progress = lambda users: None) -> int:
    """Returns the number of users. The file appears whole or not at all, and only its owner can read it."""
    users = 0
    try:
        with TemporaryDirectory(prefix=".nextbasket-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as raw:
                with gzip.open(raw, "wb", compresslevel=3) as file:
                    file.write(_line(_Header(BACKUP_FORMAT)))
                    async for entry in _contents(engine):
                        file.write(_line(entry))
                        if type(entry) is _User:
                            users += 1
                            progress(1)
                raw.flush()
                os.fsync(raw.fileno())
            draft.chmod(0o600)
            draft.replace(path)
    except OSError as error:
        raise BackupError(f"{path} cannot be written: {error.strerror}.") from error
    return users


async def _contents(engine: Engine) -> AsyncIterator[_Items | _User]:
    async for items in engine.store.items.all():
        yield _Items(items)
    revisions = [bytearray() for _ in SHARDS]
    async for record in engine.store.users.records():
        revisions[shard_of(record.user_id).number] += record.revision
        yield _saved(record, _User)
    # A merge may have moved baskets from a guest who was not yet saved to an account that was.
    async for record in engine.store.users.changed_records(revisions):
        yield _saved(record, _UserAgain)


def _saved(record: Record, kind: type[_User]) -> _User:
    cancelled = [entry for entry in record.entries.values() if isinstance(entry, Cancellation)]
    return kind(record.user_id, record.history(), cancelled, record.muted, record.merges)


def count_users(path: Path) -> int:
    """Reads the whole file, so a damaged one is refused here."""
    return sum(type(entry) is _User for entry in _entries(path))


async def restore_backup(
    engine: Engine, path: Path, *, merge: bool = False, progress: Progress = lambda users: None
) -> int:
    """Returns the number of users. With `merge`, whatever the store holds already is kept over the backup's version."""
    users, store = count_users(path), engine.store
    if not merge and await store.users.count():
        raise BackupError(
            "This store holds users already; restore into an empty one, or pass --merge to fill its gaps."
        )
    for entry in _entries(path):
        if isinstance(entry, _User):
            break
        await store.items.restore(entry.items)
    under_way: dict[str, _User] = {}

    def histories(kind: type[_User]) -> Iterator[tuple[str, list[Basket]]]:
        for user in _entries(path):
            if isinstance(user, _User) and type(user) is kind:
                under_way[user.user_id] = user
                yield user.user_id, user.baskets

    def change(draft: Draft, _: list[Basket]) -> str:
        record, user = draft.record, under_way[draft.record.user_id]
        for entry in user.entries():
            if entry.basket_id not in record.entries:
                draft.put(entry)
        if set(user.muted) - set(record.muted):
            draft.muted = tuple(dict.fromkeys(record.muted + user.muted))
        if user.merges and not record.revision:
            draft.merges = user.merges
        return user.user_id

    def done(user_id: str, _: list[Basket]) -> None:
        progress(type(under_way.pop(user_id)) is _User)

    for kind in (_User, _UserAgain):
        await edit_in_bulk(engine, histories(kind), change, done)
    return users


def _line(entry: msgspec.Struct) -> bytes:
    return msgspec.json.encode(entry) + b"\n"


def _entries(path: Path) -> Iterator[_Items | _User]:
    decoder: msgspec.json.Decoder[_Items | _User] = msgspec.json.Decoder(_Items | _User | _UserAgain)
    try:
        with gzip.open(path, "rb") as file:
            if (found := msgspec.json.decode(file.readline(), type=_Header).nextbasket_backup) > BACKUP_FORMAT:
                raise BackupError(
                    f"{path} has format {found}, and this release reads {BACKUP_FORMAT}; upgrade nextbasket."
                )
            yield from map(decoder.decode, file)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise BackupError(f"{path} is not a whole nextbasket backup: {error}.") from error
