"""Trains for an epoch, alone or under torchrun, and saves the scores. Dropout is off: each process draws its own."""

import sys
from contextlib import suppress
from pathlib import Path

import torch

from nextbasket.model.train_options import TrainOptions
from nextbasket_training.networks.fitting import Trainer
from nextbasket_training.progress import SILENT
from nextbasket_training.team import joined
from nextbasket_training.timeline import timeline
from tests.planted import planted_histories
from tests.redis_servers import wait_until

with joined("cpu") as team:
    run = Trainer(timeline(planted_histories()), 600, TrainOptions(), team, SILENT).start(gamma=0.5, alpha=0.3)
    run.module.dropout.p = 0
    before = run.module.output_table().detach()
    run.epoch()
    torch.save(run.module.output_table().detach() - before, f"{sys.argv[1]}/{team.rank}-of-{team.size}.pt")


def gloo_has_ended():
    """Its threads can abort the process as it exits. The kernel lists one for a moment after it was joined."""
    with suppress(FileNotFoundError, ProcessLookupError):
        return not any("gloo" in name.read_text() for name in Path("/proc/self/task").glob("*/comm"))


wait_until(gloo_has_ended, 10)
