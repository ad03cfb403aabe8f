"""A backup's file: gzipped JSON Lines, with a header and then one section a line. gzip's checksum guards the rest."""

import gzip
import os
import zlib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.customers.exposures import Exposure
from nextbasket.errors import NextbasketError
from nextbasket.experiments.experiment import Experiment
from nextbasket.shop.stored_item import StoredItem
from nextbasket.store.link_types import Link
from nextbasket.store.records import Merges

BACKUP_FORMAT = 2


class BackupError(NextbasketError):
    """A backup cannot be written, read or restored."""


class _Header(msgspec.Struct):
    nextbasket_backup: int


class SavedItems(msgspec.Struct, tag="items"):
    items: list[StoredItem]


class SavedDepartures(msgspec.Struct, tag="departures", omit_defaults=True):
    shard: int
    marks: list[bytes]
    during_backup: bool = False  # these users left while the backup ran, so the file may still hold them


class SavedUser(msgspec.Struct, tag="user", omit_defaults=True):
    user_id: str
    baskets: list[Basket]
    cancelled: list[Cancellation] = []
    muted: tuple[str, ...] = ()
    merges: Merges = {}
    exposures: dict[str, Exposure] = {}

    def entries(self) -> list[Entry]:
        """Format 1 lists a cancellation as a basket without items."""
        listed = (
            basket if basket.items else Cancellation(basket.basket_id, basket.timestamp_us or None)
            for basket in self.baskets
        )
        return [*listed, *self.cancelled]


class SavedAgain(SavedUser, tag="again"):
    """A user who changed during the backup. It only adds to their first section, if there is one."""


class SavedExperiment(msgspec.Struct, tag="experiment"):
    experiment: Experiment


class SavedLinks(msgspec.Struct, tag="links"):
    links: list[tuple[str, Link]]


Section = SavedItems | SavedDepartures | SavedExperiment | SavedLinks | SavedUser | SavedAgain


async def write_sections(path: Path, sections: AsyncIterator[Section]) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    try:
        with TemporaryDirectory(prefix=".nextbasket-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as raw:
                with gzip.open(raw, "wb", compresslevel=3) as file:
                    file.write(_line(_Header(BACKUP_FORMAT)))
                    async for section in sections:
                        file.write(_line(section))
                raw.flush()
                os.fsync(raw.fileno())
            draft.chmod(0o600)
            draft.replace(path)
        directory = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(directory)  # so that the file outlasts a power cut, once an older backup has been deleted
        finally:
            os.close(directory)
    except OSError as error:
        raise BackupError(f"{path} cannot be written: {error.strerror}.") from error


def read_sections(path: Path) -> Iterator[Section]:
    decoder: msgspec.json.Decoder[Section] = msgspec.json.Decoder(Section)
    try:
        with gzip.open(path, "rb") as file:
            if (found := msgspec.json.decode(file.readline(), type=_Header).nextbasket_backup) > BACKUP_FORMAT:
                raise BackupError(
                    f"{path} has format {found}, and this release reads {BACKUP_FORMAT}; upgrade nextbasket."
                )
            yield from map(decoder.decode, file)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise BackupError(f"{path} is not a whole nextbasket backup: {error}.") from error


def _line(section: msgspec.Struct) -> bytes:
    return msgspec.json.encode(section) + b"\n"
