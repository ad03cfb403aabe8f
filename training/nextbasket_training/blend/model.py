"""The blend: ranks a user's candidates, and turns the ranking into probabilities without changing it."""

import copy
import math
from collections.abc import Collection
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextbasket.scoring.signals import SignalNames
from nextbasket.scoring.signals.clock import VISIT_CLOCK
from nextbasket.scoring.signals.trends import EXPECTED_SCALE
from nextbasket.scoring.tables import Tables

HIDDEN, NARROW, VISIT_HIDDEN = 64, 32, 32
MATCHES = (
    "network",
    "network_knows",
    "taste",
    "taste_strength",
    "item_hour",
    "item_weekday",
    "item_again_next",
    "item_again_soon",
    "item_again_after_first",
)
REQUIRED_SIGNALS = ("expected", "cart_lift", *VISIT_CLOCK)  # it reads these by name, and any others alike


class Matches(nn.Module):
    """Signals that are products of an item's vectors with a visit's, shape (MATCHES, candidates)."""

    items: Tensor
    parts: Tensor
    clock_columns: Tensor

    def __init__(self, tables: Tables, names: SignalNames) -> None:
        super().__init__()
        self.register_buffer("clock_columns", torch.tensor([names.per_visit.index(name) for name in VISIT_CLOCK]))
        output, taste, rhythm = map(torch.from_numpy, (tables.output, tables.taste, tables.rhythm))
        known, strength = (output != 0).any(dim=1, keepdim=True).float(), taste.norm(dim=1, keepdim=True)
        columns = [
            output / 3,
            known,
            3 * taste / (strength + 1e-9),
            torch.log1p(100 * strength),
            10 * rhythm,
            3 * torch.from_numpy(tables.item_loyalty),
        ]
        self.register_buffer("items", torch.cat(columns, dim=1))
        widths = (output.shape[1], 1, taste.shape[1], 1, 2, 2, 1, 1, 1)
        self.register_buffer("parts", torch.eye(len(MATCHES)).repeat_interleave(torch.tensor(widths), dim=1))
        self.parts[0, output.shape[1]] = 3  # brings a typical logit near the zero of an unknown item

    def forward(self, visits: Tensor, state: Tensor, taste: Tensor, owner: Tensor, item_index: Tensor) -> Tensor:
        has_state = state[:, -1:]  # a network ends each state with a 1, for its bias
        clock = visits.index_select(1, self.clock_columns)
        users = torch.cat([state, has_state, taste, has_state, clock, has_state, has_state, has_state], dim=1)
        return self.parts @ (functional.embedding(item_index, self.items) * functional.embedding(owner, users)).T


class Standardised(nn.Module):
    """A linear layer on standardised inputs, a column each. The scaling folds into the weights, at no cost."""

    mean: Tensor
    scale: Tensor

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__()
        deviation = sample.std(dim=1, correction=0)
        reach = sample.amax(dim=1) - sample.mean(dim=1)  # a seldom used input, such as a cart's, must not be a huge one
        self.register_buffer("mean", sample.mean(dim=1))
        self.register_buffer("scale", (deviation > 1e-4) / torch.maximum(deviation, reach / 4).clamp(min=0.3))
        self.linear = nn.Linear(len(sample), outputs)
        self.noise = 0.0  # in training, in deviations

    def forward(self, inputs: Tensor) -> Tensor:
        """Gives a row for each column."""
        weight = self.linear.weight * self.scale
        outputs = functional.linear(inputs.T, weight, self.linear.bias - weight @ self.mean)
        if self.training and self.noise:
            outputs = outputs + functional.linear(torch.randn_like(inputs.T), self.noise * self.linear.weight)
        return outputs

    @torch.no_grad()
    def keep(self, kept: Tensor) -> None:
        """Reads only the marked inputs from now on, and acts as if the others were zero."""
        self.linear.bias.sub_((self.linear.weight * self.scale * self.mean)[:, ~kept].sum(dim=1))
        self.linear.weight, self.linear.in_features = nn.Parameter(self.linear.weight[:, kept]), int(kept.sum())
        self.mean, self.scale = self.mean[kept], self.scale[kept]


class Blend(nn.Module):
    """`signals` has shape (names.per_candidate + MATCHES, candidates), and `visits` (requests, names.per_visit)."""

    signal_ceiling: Tensor
    visit_floor: Tensor
    visit_ceiling: Tensor

    def __init__(self, names: SignalNames, signals: Tensor, visits: Tensor) -> None:
        """Takes samples of its inputs. A value beyond them, such as that of a years-old basket, is cut back."""
        super().__init__()
        self.names = names
        self.register_buffer("signal_ceiling", signals.amax(dim=1, keepdim=True))
        self.register_buffer("visit_floor", visits.amin(dim=0))
        self.register_buffer("visit_ceiling", visits.amax(dim=0))
        self.by_signals = Standardised(signals, HIDDEN)
        self.by_visit = Standardised(visits.T, VISIT_HIDDEN)
        self.widen = nn.Linear(VISIT_HIDDEN, HIDDEN)
        self.narrow = nn.Linear(HIDDEN, NARROW)
        self.last = nn.Parameter(torch.zeros(1, NARROW))
        self.calibration = Standardised(visits.T, 4)
        for parameter in self.calibration.parameters():
            nn.init.zeros_(parameter)

    def without(self, dropped: Collection[str]) -> Self:
        """A copy that does not read these signals, and ranks as this one does where they are zero."""
        blend = copy.deepcopy(self)
        blend.names = SignalNames.of([name for name in self.names.all if name not in dropped])
        signals, visits = (
            torch.tensor([name not in dropped for name in names])
            for names in (self.names.per_candidate + MATCHES, self.names.per_visit)
        )
        blend.signal_ceiling = self.signal_ceiling[signals]
        blend.visit_floor, blend.visit_ceiling = self.visit_floor[visits], self.visit_ceiling[visits]
        blend.by_signals.keep(signals)
        blend.by_visit.keep(visits)
        blend.calibration.keep(visits)
        return blend

    def rank(self, signals: Tensor, visits: Tensor, owner: Tensor) -> Tensor:
        hidden = self.by_signals(torch.minimum(signals, self.signal_ceiling))
        hidden = torch.relu(
            hidden + functional.embedding(owner, self.widen(self.by_visit(self._bounded(visits)).relu()))
        )
        correction = functional.linear(self.last, torch.relu(self.narrow(hidden)))[0]
        # The perceptron only corrects this sum, so a shop too small to teach it anything still gets a sound list.
        expected, cart_lift = (signals[self.names.per_candidate.index(name)] for name in ("expected", "cart_lift"))
        return expected + math.log(EXPECTED_SCALE) + cart_lift + correction

    def calibrated(self, ranks: Tensor, visits: Tensor, owner: Tensor) -> Tensor:
        """Logits that rise with the rank, by a shift and three slopes that depend on the visit."""
        terms = self.calibration(self._bounded(visits))
        terms = torch.cat([terms[:, :1] - 2, terms[:, 1:].exp()], dim=1)
        shift, low, middle, high = functional.embedding(owner, terms).T
        centred = ranks + 2
        logits: Tensor = shift + low * centred.clamp(max=0) + middle * centred.clamp(0, 1) + high * (centred - 1).relu()
        return logits

    def _bounded(self, visits: Tensor) -> Tensor:
        return torch.maximum(torch.minimum(visits, self.visit_ceiling), self.visit_floor).T


class ServedBlend(nn.Module):
    """What a read runs: the network's output layer on the candidates, then the blend."""

    def __init__(self, blend: Blend, tables: Tables) -> None:
        super().__init__()
        self.blend, self.matches = blend, Matches(tables, blend.names)

    def forward(
        self, signals: Tensor, visits: Tensor, state: Tensor, taste: Tensor, owner: Tensor, item_index: Tensor
    ) -> Tensor:
        """Each candidate's probability."""
        ranks = self.blend.rank(
            torch.cat([signals, self.matches(visits, state, taste, owner, item_index)]), visits, owner
        )
        logits = self.blend.calibrated(ranks, visits, owner)
        return 1 / (1 + torch.exp(-logits))  # ONNX Runtime's Sigmoid is too coarse near zero
