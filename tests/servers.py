"""Real `nextbasket serve` processes on loopback."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from tests.redis_servers import wait_until

FULL_KEY, READ_KEY = "full-key-for-tests", "read-key-for-tests"
COMMAND = [sys.executable, "-m", "nextbasket"]


def clean_environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("NEXTBASKET_")} | variables


@dataclass
class Service:
    url: str
    process: subprocess.Popen
    log_file: Path
    http: httpx.Client  # sends the full key

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]  # whole lines

    def worker_pids(self):
        """Under --workers. Linux only."""
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        workers = []
        for pid in children:
            with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    workers.append(int(pid))
        return workers

    def refuses_connections(self):
        with socket.socket() as probe:
            return probe.connect_ex((self.http.base_url.host, self.http.base_url.port)) != 0

    def post_across_sigterm(self, path, content):
        """SIGTERM comes while the body is half sent. Returns the answer's status and content."""
        body = json.dumps(content).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), "Expect": "100-continue"}
        with closing(HTTPConnection(self.http.base_url.host, self.http.base_url.port, timeout=60)) as connection:
            connection.request("POST", path, body[:10], {**self.http.headers, **headers})
            assert connection.sock.recv(1, socket.MSG_PEEK)  # "100 Continue": a worker has the request in hand
            self.process.terminate()
            wait_until(self.refuses_connections)
            connection.send(body[10:])
            response = connection.getresponse()
            return response.status, json.load(response)

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)


@contextmanager
def running_service(folder, models_dir, *options, keys=True, **variables):
    """Serves on a free port. Unless the options give --redis-url, an embedded Redis keeps its data in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    log_file = folder / "serve.log"
    command = [*COMMAND, "serve", "--port", "0", "--models", models_dir, "--data-dir", folder / "data", *options]
    if keys:
        variables = {"NEXTBASKET_API_KEY": FULL_KEY, "NEXTBASKET_READ_KEY": READ_KEY} | variables
    with (
        log_file.open("w") as log,
        subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=clean_environment(**variables),
            start_new_session=True,
        ) as process,
    ):
        try:
            announced = process.stdout.readline() if select.select([process.stdout], [], [], 60)[0] else ""
            assert announced.startswith("Serving on "), log_file.read_text()
            url, headers = announced.split()[-1], {"Authorization": f"Bearer {FULL_KEY}"} if keys else {}
            with httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=False) as http:
                yield Service(url, process, log_file, http)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def start_service(tmp_path_factory, models_dir):
    """`start_service("--workers", 2, keys=False, folder=..., NEXTBASKET_X="y")` serves, until the test ends."""
    with ExitStack() as stack:

        def start(*options, models=models_dir, folder=None, **settings):
            folder = folder or tmp_path_factory.mktemp("service")
            return stack.enter_context(running_service(folder, models, *options, **settings))

        yield start


@pytest.fixture(scope="session")
def service(tmp_path_factory, models_dir):
    """One worker that many tests share, so each uses users and items of its own."""
    with running_service(tmp_path_factory.mktemp("service"), models_dir) as running:
        yield running
