"""Installs and starts the servers of `peers`, and speaks their protocols."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.calls import Call
from benchmarks.speed.peers import BATCH_SIZES
from benchmarks.speed.processes import HOST, Server, free_port, run, serving

# What the job needs, and uvicorn's fast parts, in the very versions that the service runs on.
_SHARED = ("filelock", "hiredis", "httptools", "lz4", "msgspec", "numpy", "onnxruntime", "redis", "uvloop")
_REQUIREMENTS = {"mlserver": "mlserver==1.7.1", "bentoml": "bentoml==1.4.40"}

Running = AbstractContextManager[Server]


class Batching(NamedTuple):
    size: int  # of the largest batch
    wait_ms: int = 0  # the longest wait for it to fill, where a server has that setting

    def __str__(self) -> str:
        if self.size == 1:
            return "unbatched"
        return f"batches of {self.size}" + (f" within {self.wait_ms} ms" if self.wait_ms else "")


class Rival(NamedTuple):
    settings: list[Batching]
    start: Callable[[Path, dict[str, str]], Running]  # from the work folder and the job's variables
    call: Callable[[Batching, str], Call]  # for an ask as `Job.answers` takes it
    answer: Callable[[Any], str]  # from the JSON of a response


def installed(name: str, work: Path) -> Path:
    """The server's command, in a virtual environment of its own."""
    folder = work / f"venv-{name}"
    wanted = "\n".join([_REQUIREMENTS[name], *(f"{package}=={version(package)}" for package in _SHARED)])
    record = folder / "requirements.txt"
    if not record.exists() or record.read_text() != wanted:
        # The pip that comes with Python 3.11 cannot resolve MLServer's dependencies.
        run([sys.executable, "-m", "venv", "--upgrade-deps", folder], work / "logs" / f"venv-{name}.log")
        run([folder / "bin" / "pip", "install", *wanted.split()], work / "logs" / f"pip-{name}.log")
        record.write_text(wanted)
    return folder / "bin" / name


def empty_route(work: Path) -> Running:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.speed.peers.empty", str(port)]
    return serving(command, port, "/", work / "logs" / "empty.log", {})


_MLSERVER_SETTINGS = [Batching(1), *(Batching(size, wait_ms) for size in BATCH_SIZES for wait_ms in (1, 10))]


def _mlserver(work: Path, env: dict[str, str]) -> Running:
    folder, port = work / "mlserver", free_port()
    for batching in _MLSERVER_SETTINGS:
        name, runtime = _model_name(batching), "benchmarks.speed.peers.in_mlserver.NextBasket"
        limits = {"max_batch_size": batching.size, "max_batch_time": batching.wait_ms / 1_000}
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / "model-settings.json").write_text(
            json.dumps({"name": name, "implementation": runtime} | limits)
        )
    addresses = {"host": HOST, "http_port": port, "grpc_port": free_port()}
    settings = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    (folder / "settings.json").write_text(json.dumps(addresses | settings))
    command, ready = [installed("mlserver", work), "start", folder], f"/v2/models/{name}/ready"
    return serving(command, port, ready, work / "logs" / "mlserver.log", env)


def _model_name(batching: Batching) -> str:
    return f"batch-{batching.size}-{batching.wait_ms}"


def _inference(batching: Batching, ask: str) -> Call:
    inputs = [{"name": "ask", "datatype": "BYTES", "shape": [1], "data": [ask]}]
    return Call("POST", f"/v2/models/{_model_name(batching)}/infer", {"inputs": inputs})


def _bentoml(work: Path, env: dict[str, str]) -> Running:
    port, service = free_port(), "benchmarks.speed.peers.in_bentoml:NextBasket"
    command = [installed("bentoml", work), "serve", service, "--host", HOST, "--port", port]
    env = env | {"BENTOML_DO_NOT_TRACK": "True", "BENTOML_HOME": str(work / "bentoml")}
    return serving(command, port, "/readyz", work / "logs" / "bentoml.log", env)


RIVALS = {
    "MLServer": Rival(_MLSERVER_SETTINGS, _mlserver, _inference, lambda reply: reply["outputs"][0]["data"][0]),
    "BentoML": Rival(
        [Batching(size) for size in (1, *BATCH_SIZES)],
        _bentoml,
        lambda batching, ask: Call("POST", f"/batch_{batching.size}", {"asks": [ask]}),
        lambda reply: reply[0],
    ),
}
