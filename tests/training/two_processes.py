"""Trains for an epoch, alone or under torchrun, and saves the scores. Dropout is off: each process draws its own."""

import sys
from pathlib import Path

import torch

from nextbasket.model.train_options import TrainOptions
from nextbasket_training.networks.fitting import Trainer
from nextbasket_training.progress import SILENT
from nextbasket_training.team import joined
from nextbasket_training.timeline import timeline
from tests.planted import planted_histories

with joined("cpu") as team:
    run = Trainer(timeline(planted_histories()), 600, TrainOptions(), team, SILENT).start(gamma=0.5, alpha=0.3)
    run.module.dropout.p = 0
    before = run.module.output_table().detach()
    run.epoch()
    torch.save(run.module.output_table().detach() - before, f"{sys.argv[1]}/{team.rank}-of-{team.size}.pt")

threads = [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]
assert not [name for name in threads if "gloo" in name], "such a thread can abort the process as it exits"
