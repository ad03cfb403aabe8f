import os
import subprocess
import sys

import torch

from nextbasket.model.registry import Registry
from nextbasket.orders import history_frame
from tests.planted import planted_histories

TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]


def run(*command):
    return subprocess.run(
        command,
        check=True,
        timeout=240,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
    )


def test_two_processes_learn_what_one_does(tmp_path):
    run(sys.executable, "-m", "tests.training.two_processes", tmp_path)
    run(*TORCHRUN, "-m", "tests.training.two_processes", tmp_path)
    alone, first, second = (torch.load(tmp_path / f"{name}.pt") for name in ("0-of-1", "0-of-2", "1-of-2"))
    assert torch.equal(first, second)
    assert (first - alone).norm() < 0.01 * alone.norm()


def test_the_command_under_torchrun_writes_one_model(tmp_path):
    history_frame(planted_histories(20)).write_parquet(tmp_path / "orders.parquet")
    options = "--models", tmp_path / "models", "--epochs", "3"
    done = run(*TORCHRUN, "-m", "nextbasket", "train", tmp_path / "orders.parquet", *options)
    registry = Registry(tmp_path / "models")
    assert registry.versions() == [registry.active()]
    assert done.stdout.count("Saved and activated") == 1
