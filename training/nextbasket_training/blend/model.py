"""The blend: ranks a user's candidates, and turns the ranking into probabilities without changing it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextbasket.core.signals import SIGNALS, VISIT_SIGNALS

HIDDEN, NARROW, VISIT_HIDDEN = 64, 32, 32
# Training starts from "recently bought, then selling now", which is where a very small shop should stay.
_START = {"baskets_12": 0.8, "trend_4": 0.4}


class Standardised(nn.Module):
    """A linear layer on standardised inputs. The scaling is folded into the weights, and costs the service nothing."""

    mean: Tensor
    scale: Tensor

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__()
        deviation = sample.std(dim=0, correction=0)
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("scale", (deviation > 1e-4) / deviation.clamp(min=0.3))
        self.linear = nn.Linear(sample.shape[1], outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        weight = self.linear.weight * self.scale
        return functional.linear(inputs, weight, self.linear.bias - weight @ self.mean)


class Blend(nn.Module):
    signal_ceiling: Tensor
    visit_ceiling: Tensor
    start: Tensor

    def __init__(self, signals: Tensor, visits: Tensor) -> None:
        """Takes samples of its inputs, a row each. A value above any of them, such as a years-old basket, is capped."""
        super().__init__()
        self.register_buffer("signal_ceiling", signals.amax(dim=0)[:, None])
        self.register_buffer("visit_ceiling", visits.amax(dim=0))
        start = torch.tensor([_START.get(name, 0.0) for name in SIGNALS])
        self.register_buffer("start", start)
        assert visits.shape[1] == len(VISIT_SIGNALS)
        self.by_signals = Standardised(signals, HIDDEN)
        self.by_visit = nn.Sequential(Standardised(visits, VISIT_HIDDEN), nn.ReLU())
        self.visit_to_hidden = nn.Linear(VISIT_HIDDEN + 1, HIDDEN, bias=False)
        self.by_network = nn.Linear(1, HIDDEN, bias=False)
        self.narrow = nn.Linear(HIDDEN, NARROW)
        self.last = nn.Linear(NARROW, 1)
        nn.init.zeros_(self.last.weight)
        nn.init.constant_(self.last.bias, -3 - float(signals.mean(dim=0) @ start))
        self.calibration = nn.Sequential(Standardised(visits, VISIT_HIDDEN), nn.Tanh(), nn.Linear(VISIT_HIDDEN, 4))
        for parameter in self.calibration[2].parameters():
            nn.init.zeros_(parameter)

    def rank(self, signals: Tensor, visits: Tensor, has_state: Tensor, owner: Tensor, network: Tensor) -> Tensor:
        """`signals` is (SIGNALS, candidates). `network` holds logits, and zero where the network has none."""
        signals = torch.minimum(signals, self.signal_ceiling)
        visit = torch.cat([self.by_visit(torch.minimum(visits, self.visit_ceiling)), has_state], dim=1)
        hidden = self.by_signals(signals.T) + functional.embedding(owner, self.visit_to_hidden(visit))
        hidden = torch.relu(hidden + self.by_network(torch.where(network == 0, 0, network / 3 + 3)))
        ranks: Tensor = self.last(torch.relu(self.narrow(hidden)))[:, 0] + self.start @ signals
        return ranks

    def calibrated(self, ranks: Tensor, visits: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        """Logits that rise with the rank, by a shift and two slopes that depend on the visit; log basket sizes."""
        terms = self.calibration(torch.minimum(visits, self.visit_ceiling))
        shift, low, high = (
            functional.embedding(owner, part)[:, 0] for part in (terms[:, :1], *terms[:, 1:3].exp().split(1, 1))
        )
        above = torch.relu(ranks + 2)
        return shift + low * (ranks + 2 - above) + high * above - 2, terms[:, 3] + 2


class ServedBlend(nn.Module):
    """What a read runs: the network's output layer on the candidates, then the blend."""

    output_table: Tensor

    def __init__(self, blend: Blend, output_table: Tensor) -> None:
        super().__init__()
        self.blend = blend
        self.register_buffer("output_table", output_table)

    def forward(
        self, signals: Tensor, visits: Tensor, state: Tensor, owner: Tensor, item_index: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each candidate's probability, and each request's expected basket size."""
        rows, states = functional.embedding(item_index, self.output_table), functional.embedding(owner, state)
        network = (rows * states).sum(dim=1, keepdim=True)  # Eq. 8, before the sigmoid
        ranks = self.blend.rank(signals, visits, state[:, -1:], owner, network)
        logits, log_sizes = self.blend.calibrated(ranks, visits, owner)
        return 1 / (1 + torch.exp(-logits)), log_sizes.exp()  # ONNX Runtime's Sigmoid is too coarse near zero
