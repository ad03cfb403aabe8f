"""The processes that train together: one, or as many as `torchrun` started."""

import gc
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast

import torch
import torch.distributed.nn  # imported later, its default arguments would keep the process group alive for ever
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from nextbasket_training.timeline import TrainingError


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    wrappers: list[DistributedDataParallel] = field(default_factory=list)

    def parallel(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the processes. It is valid until the group ends."""
        if self.size == 1:
            return module
        self.wrappers.append(DistributedDataParallel(module))
        return cast(nn.Module, weakref.proxy(self.wrappers[-1]))

    def agree(self, value: float) -> float:
        """The first process's value, so that rounding cannot make two of them stop at different epochs."""
        if self.size == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return float(shared)


@contextmanager
def joined(device_name: str) -> Iterator[Team]:
    device = _device(device_name)
    if "OMP_NUM_THREADS" not in os.environ:
        # torch's threads spin while they wait for each other: with one on every core, any other busy process,
        # such as the service, slows training fiftyfold.
        torch.set_num_threads(min(max((os.cpu_count() or 1) // 2, 1), 4))
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    yield (team := Team(device, distributed.get_rank(), distributed.get_world_size()))
    # The group's threads take the GIL to free tensors, and abort the process if they outlive the interpreter.
    # They are joined by the group's last holder, which must not be a wrapper: that would wait with the GIL held.
    # After an error the traceback still holds wrappers, so the group is left for the failing process to end.
    team.wrappers.clear()
    gc.collect()
    distributed.destroy_process_group()


def _device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:  # a build without CUDA raises the latter
        cause = str(error).splitlines()[0].rstrip(".")
        raise TrainingError(f"torch cannot use --device {name} ({cause}); try `cpu`, `cuda` or `cuda:1`.") from error
