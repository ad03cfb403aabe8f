"""Runs the service in this process, or in several workers that share its socket."""

import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from nextbasket.api.access import Access
from nextbasket.api.logs import LOG_CONFIG
from nextbasket.api.protocol import HttpProtocol
from nextbasket.errors import NextbasketError

_DRAIN_SECONDS = 20
_START_SECONDS = 300
_SILENT_WORKER_SECONDS = 30  # after which it is taken for hung, and replaced
_IDLE_CONNECTION_SECONDS = 75  # longer than load balancers' usual 60, so that they close first


def bind(host: str, port: int, access: Access) -> socket.socket:
    """Takes the address. Connections are refused until a worker is ready to listen."""
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(found)  # IPv4, where a name has both
        access.check_address(str(address[0]))
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise NextbasketError(
            f"Cannot listen on {host}:{port} ({error.strerror}); choose another --host or --port."
        ) from error
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(make_app: Callable[[], ASGIApp], listener: socket.socket, workers: int, on_ready: Callable[[], None]) -> None:
    """Returns after SIGTERM or SIGINT, once the requests under way are answered. `make_app` must pickle."""
    config = uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        lifespan="on",
        http=HttpProtocol,
        ws="none",
        log_config=LOG_CONFIG,
        access_log=False,  # its lines hold paths, and paths hold users' ids
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_CONNECTION_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
        timeout_worker_healthcheck=_SILENT_WORKER_SECONDS,
    )
    if workers > 1:
        _Workers(config, listener, on_ready).run()
        return
    # uvicorn raises the signal again after draining, which would end the process before its caller cleaned up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        _OneWorker(config, on_ready).run([listener])


class _OneWorker(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()


class _Workers(Multiprocess):
    def __init__(self, config: uvicorn.Config, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        super().__init__(config, [listener])
        self._on_ready = on_ready

    def run(self) -> None:
        super().run()
        if any(worker.exitcode == uvicorn.config.STARTUP_FAILURE for worker in self.processes):
            raise NextbasketError("A worker could not start; the log above has the cause.")

    def init_processes(self) -> None:
        super().init_processes()
        if all(worker.wait_until_ready(_START_SECONDS) for worker in self.processes):
            self._on_ready()

    def terminate_all(self) -> None:
        self.sockets[0].close()  # else new connections would wait in its queue for workers that have gone
        super().terminate_all()
