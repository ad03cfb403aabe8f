"""The small network inside each part of the timing model."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# A signal enters as log(value + offset), so values far below the offset count as none.
_OFFSETS = {"silent_days": 0.5, "gaps": 0.5, "days_since_first": 1.0, "recent_gap_days": 1.0}
_OFFSETS |= {"baskets_since_last": 0.3, "baskets_since_first": 0.3}
_OFFSETS |= dict.fromkeys(("share", "focus_share", "trend_1", "trend_4", "trend_21", "repeats_per_month"), 1e-6)
_USUAL_OFFSET = 0.02


class Perceptron(nn.Module):
    """Takes a column for each case, and gives a row for each output. It starts out giving zeros."""

    offset: Tensor
    floor: Tensor
    ceiling: Tensor
    mean: Tensor
    scale: Tensor

    def __init__(self, names: Sequence[str], sample: Tensor, hidden: int, outputs: int) -> None:
        """A value beyond the sample's, such as a silence longer than the shop's history, is cut back."""
        super().__init__()
        offsets = [_OFFSETS.get(name.removeprefix("next_"), _USUAL_OFFSET) for name in names]
        self.register_buffer("offset", torch.tensor(offsets))
        logs = (sample.T + self.offset).log()
        self.register_buffer("floor", logs.amin(dim=0))
        self.register_buffer("ceiling", logs.amax(dim=0))
        self.register_buffer("mean", logs.mean(dim=0))
        self.register_buffer("scale", 1 / logs.std(dim=0, correction=0).clamp(min=0.3))
        self.first, self.second = nn.Linear(len(names), hidden), nn.Linear(hidden, hidden // 2)
        self.last = nn.Linear(hidden // 2 + len(names), outputs)
        self.noise = 0.0  # in training, in deviations
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, signals: Tensor) -> tuple[Tensor, ...]:
        logs = torch.minimum(torch.maximum((signals.T + self.offset).log(), self.floor), self.ceiling)
        inputs = (logs - self.mean) * self.scale
        if self.training:
            inputs = inputs + self.noise * torch.randn_like(inputs)
        hidden = functional.silu(self.second(functional.silu(self.first(inputs))))
        outputs: Tensor = self.last(torch.cat([hidden, inputs], dim=1))
        return torch.split(outputs.T.clamp(-10.0, 10.0), 1)
