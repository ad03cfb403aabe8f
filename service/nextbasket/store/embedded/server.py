"""Starting and stopping the embedded server's process.

Three file locks, which the system frees however a process ends, carry all the coordination: `control` is held while
starting or stopping, `clients` is shared by the commands, and `server` is held by the server process itself.
"""

import fcntl
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from nextbasket.store.embedded.binary import binary_for
from nextbasket.store.embedded.files import Files
from nextbasket.store.errors import StoreRefusedError

log = logging.getLogger(__name__)

# Redis exits when it cannot append to its file. Set to 1, this makes it refuse every write first, and still read.
WRITE_STOP = "min-replicas-to-write"
_SETTINGS = {
    "port": "0",
    "unixsocketperm": "700",
    "appendonly": "yes",
    "appendfsync": "always",
    "maxmemory-policy": "noeviction",
    "save": "",
}
_MAX_SOCKET_PATH_BYTES = 100
_SILENCE_SECONDS = 30
_NO_SUCH_KEY = "nb:nothing"


def try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Server:
    def __init__(self, folder: Path) -> None:
        self._folder, self.files = folder, Files(folder)
        self._process: subprocess.Popen[bytes] | None = None
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)

    @property
    def socket(self) -> Path:
        path = self._folder / "socket"
        # Where that path is too long for a socket, it is a link to one in a private temporary folder.
        return path.readlink() if path.is_symlink() else path

    def lock_file(self, name: str) -> IO[str]:
        return (self._folder / f"{name}.lock").open("a")

    @contextmanager
    def control(self) -> Iterator[None]:
        with self.lock_file("control") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def start(self, after_death: bool = False) -> None:
        """Starts the server unless it is running, and returns once it answers."""
        purged = True
        with self.lock_file("server") as held:
            if try_lock(held):
                purged = self.files.purged_flag.exists() or not self.files.exist()
                self.files.purged_flag.unlink(missing_ok=True)
                self._spawn(held, after_death)
        self._await_answer()
        if not purged:  # its files may still hold a deleted customer; any DEL makes `Upkeep` rewrite them
            with suppress(redis.RedisError), self.client() as client:
                client.delete(_NO_SUCH_KEY)

    def stop(self) -> None:
        with suppress(redis.RedisError), self.client() as client:
            client.shutdown()
        deadline = time.monotonic() + _SILENCE_SECONDS
        while self.running() and time.monotonic() < deadline:
            time.sleep(0.01)
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
        if self.socket.parent != self._folder:
            with suppress(OSError):
                self.socket.parent.rmdir()

    def running(self) -> bool:
        with self.lock_file("server") as file:
            return not try_lock(file)

    def client(self) -> redis.Redis:
        return redis.Redis(
            unix_socket_path=str(self.socket),
            socket_timeout=5,
            retry=Retry(NoBackoff(), 0),
            protocol=2,
            driver_info=None,
        )

    def _await_answer(self) -> None:
        deadline = time.monotonic() + _SILENCE_SECONDS
        while self.running() and time.monotonic() < deadline:
            try:
                with self.client() as client:
                    client.ping()
                return
            except redis.BusyLoadingError:
                deadline = time.monotonic() + _SILENCE_SECONDS
            except redis.RedisError:
                pass
            time.sleep(0.01)
        raise StoreRefusedError(
            f"The embedded Redis did not start; the end of {self.files.log} says why. If its files are damaged, move "
            f"{self._folder} aside and run `nextbasket restore` with your last backup."
        )

    def _spawn(self, held: IO[str], after_death: bool) -> None:
        binary = binary_for(self.files)
        self.files.mend()
        link, parent = self._folder / "socket", self.socket.parent
        if (
            len(bytes(self.socket)) > _MAX_SOCKET_PATH_BYTES
            or not parent.is_dir()
            or parent.stat().st_uid != os.getuid()
        ):
            link.unlink(missing_ok=True)
            link.symlink_to(Path(tempfile.mkdtemp(prefix="nextbasket-")) / "socket")
        settings = {**_SETTINGS, "unixsocket": str(self.socket)}
        if self.files.spare_bytes() <= 0 or (after_death and not self.files.take_more()):
            settings[WRITE_STOP] = "1"
            log.error("%s", self.files.full_error())
        with self.files.open_log() as output:
            self._process = subprocess.Popen(
                [binary, *(word for name, value in settings.items() for word in (f"--{name}", value))],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[held.fileno()],
                restore_signals=False,  # a limit on file size must fail a write, not kill the server in the middle
                start_new_session=True,  # Ctrl-C must let requests drain before the server goes
            )
