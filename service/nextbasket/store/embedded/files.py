"""The embedded server's files, and the room that the disk has for them."""

import logging
import os
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from nextbasket.store.errors import StoreUnavailableError

log = logging.getLogger(__name__)

_RESERVE_BYTES = 32 * 2**20  # more than the largest write
_RESERVE_SHARE = 0.05  # of a disk so small that this is less
_PROBE_BYTES = 2**20
_LOG_BYTES = 8 * 2**20
_BLOCK_BYTES = 2**16


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "server.log"
        # Exists while the server is stopped, if its files hold no data of deleted customers.
        self.purged_flag = folder / "purged"

    def exist(self) -> bool:
        """Also in the layout of a Redis before 7.0."""
        return any(self.folder.glob("appendonly*"))

    def spare_bytes(self) -> int:
        """What is free beyond the reserve."""
        disk = shutil.disk_usage(self.folder)
        return disk.free - min(_RESERVE_BYTES, int(_RESERVE_SHARE * disk.total))

    def take_more(self) -> bool:
        """Whether the append-only file can grow. Only a trial shows a quota or a limit on a file's size."""
        end = max((path.stat().st_size for path in self._increments()), default=0)
        try:
            if (spare := self.spare_bytes()) <= 0:
                return False
            with tempfile.TemporaryFile(dir=self.folder) as trial:
                trial.seek(end)
                trial.write(bytes(min(_PROBE_BYTES, spare)))
        except OSError:
            return False
        return True

    def full_error(self) -> StoreUnavailableError:
        return StoreUnavailableError(
            f"The disk that holds {self.folder} is full, so nothing more can be stored; free some space.", "full"
        )

    def open_log(self) -> BinaryIO:
        """For appending. A long log is first set aside, in place of the one before."""
        if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
            self.log.replace(self.log.with_suffix(".old.log"))
        return self.log.open("ab")

    def mend(self) -> None:
        """Clears up after a crash. No server may be running."""
        for unfinished_rewrite in self.folder.glob("temp-rewriteaof-*"):
            unfinished_rewrite.unlink()
        for path in self._increments():
            # After a power cut a file can end in zeros, where a write was under way and so not yet acknowledged.
            if zeros := _trailing_zeros(path):
                os.truncate(path, path.stat().st_size - zeros)
                log.warning("%s ended in %d zero bytes, as after a power cut; they were removed.", path, zeros)

    def _increments(self) -> list[Path]:
        return list(self.folder.glob("appendonlydir/*.incr.aof"))


def _trailing_zeros(path: Path) -> int:
    with path.open("rb") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - _BLOCK_BYTES))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
    return size - end
