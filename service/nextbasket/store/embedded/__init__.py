"""A private Redis on a Unix socket, shared by every command that names the same folder."""

import fcntl
import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import redis

from nextbasket.store.embedded.files import Files
from nextbasket.store.embedded.server import Server, try_lock
from nextbasket.store.embedded.upkeep import Upkeep
from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.5
_AFTER_FAILED_START_SECONDS = 5


def holds_store(data_dir: Path) -> bool:
    return Files(_folder(data_dir)).exist()


@contextmanager
def embedded_server(data_dir: Path) -> Iterator[str]:
    """Starts or joins the folder's server and yields its URL. It restarts if it dies; the last to leave stops it."""
    folder = _folder(data_dir)
    with ExitStack() as stack:
        try:
            server = stack.enter_context(_joined(Server(folder)))
        except OSError as error:
            raise StoreRefusedError(f"Cannot keep data in {folder}: {error.strerror}. See --data-dir.") from None
        try:
            yield f"unix://{quote(str(server.socket))}"
        except StoreUnavailableError as error:
            if error.kind in ("unreachable", "full") and not server.files.take_more():
                raise server.files.full_error() from None
            raise


@contextmanager
def _joined(server: Server) -> Iterator[Server]:
    upkeep, leaving = Upkeep(server), threading.Event()
    watcher = threading.Thread(target=_watch, args=(server, upkeep, leaving), daemon=True)
    with server.lock_file("clients") as clients:
        try:
            with server.control():
                fcntl.flock(clients, fcntl.LOCK_SH)
                server.start()
            watcher.start()
            yield server
        finally:
            leaving.set()
            if watcher.is_alive():
                watcher.join()
            with server.control():
                if try_lock(clients):
                    with suppress(redis.RedisError, OSError):  # the next start then finishes it
                        upkeep.finish()
                    server.stop()
                fcntl.flock(clients, fcntl.LOCK_UN)


def _folder(data_dir: Path) -> Path:
    return data_dir.expanduser().resolve() / "redis"


def _watch(server: Server, upkeep: Upkeep, leaving: threading.Event) -> None:
    while not leaving.wait(_WATCH_SECONDS):
        try:
            with server.control():
                if not server.running():
                    log.warning("The embedded Redis has stopped; starting it again.")
                    server.start(after_death=True)
            with suppress(redis.RedisError):  # it is hung or has just died, which callers see for themselves
                upkeep.step()
        except (StoreRefusedError, OSError) as error:
            log.error("%s", error)
            leaving.wait(_AFTER_FAILED_START_SECONDS)
