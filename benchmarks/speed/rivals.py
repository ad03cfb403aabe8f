"""Installs and starts the servers of `peers`, and speaks their protocols."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.calls import Call
from benchmarks.speed.processes import HOST, Server, free_port, run, serving

# What the job needs, and uvicorn's fast parts, in the very versions that the service runs on.
_SHARED = ("filelock", "hiredis", "httptools", "msgspec", "numpy", "onnxruntime", "redis", "uvloop")
_REQUIREMENTS = {"mlserver": "mlserver==1.7.0", "bentoml": "bentoml==1.4.40"}

Running = AbstractContextManager[Server]


class Rival(NamedTuple):
    start: Callable[[Path, dict[str, str]], Running]  # from the work folder and the job's variables
    call: Callable[[str, int | None], Call]  # from a user and the time of the visit
    answer: Callable[[Any], Any]  # from the JSON of a response


def installed(name: str, work: Path) -> Path:
    """The server's command, in a virtual environment of its own."""
    folder = work / f"venv-{name}"
    wanted = "\n".join([_REQUIREMENTS[name], *(f"{package}=={version(package)}" for package in _SHARED)])
    record = folder / "requirements.txt"
    if not record.exists() or record.read_text() != wanted:
        run([sys.executable, "-m", "venv", folder], work / "logs" / f"venv-{name}.log")
        run([folder / "bin" / "pip", "install", *wanted.split()], work / "logs" / f"pip-{name}.log")
        record.write_text(wanted)
    return folder / "bin" / name


def empty_route(work: Path) -> Running:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.speed.peers.empty", str(port)]
    return serving(command, port, "/", work / "logs" / "empty.log", {})


def _mlserver(work: Path, env: dict[str, str]) -> Running:
    folder, port = work / "mlserver", free_port()
    folder.mkdir(exist_ok=True)
    addresses = {"host": HOST, "http_port": port, "grpc_port": free_port()}
    settings = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": "nextbasket", "implementation": "benchmarks.speed.peers.in_mlserver.NextBasket"}
    (folder / "settings.json").write_text(json.dumps(addresses | settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    command = [installed("mlserver", work), "start", folder]
    return serving(command, port, "/v2/models/nextbasket/ready", work / "logs" / "mlserver.log", env)


def _inference(user_id: str, at_us: int | None) -> Call:
    values = (("user_id", "BYTES", user_id), ("at_us", "INT64", at_us))
    inputs = [{"name": name, "datatype": kind, "shape": [1], "data": [value]} for name, kind, value in values if value]
    return Call("/v2/models/nextbasket/infer", {"inputs": inputs})


def _bentoml(work: Path, env: dict[str, str]) -> Running:
    port, service = free_port(), "benchmarks.speed.peers.in_bentoml:NextBasket"
    command = [installed("bentoml", work), "serve", service, "--host", HOST, "--port", port]
    env = env | {"BENTOML_DO_NOT_TRACK": "1", "BENTOML_HOME": str(work / "bentoml")}
    return serving(command, port, "/readyz", work / "logs" / "bentoml.log", env)


RIVALS = {
    "MLServer": Rival(_mlserver, _inference, lambda reply: json.loads(reply["outputs"][0]["data"][0])),
    "BentoML": Rival(
        _bentoml, lambda user, at: Call("/recommend", {"user_id": user, "at_us": at}), lambda reply: reply
    ),
}
