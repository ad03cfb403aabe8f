"""Fits the three parts of the timing model, each on its own loss."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from nextbasket.arrays import Doubles, Floats
from nextbasket.timing.rhythm import Rhythm
from nextbasket.timing.signals import ITEM_SIGNALS
from nextbasket_training.timing.examples import COUNTED_DAYS, CustomerExamples, ItemExamples
from nextbasket_training.timing.network import Due, Orders, Repeats

HORIZONS = torch.tensor([[2.0], [7], [14], [28], [70], [250]])  # each example moves them by up to two fifths
HALF_LIFE_DAYS = 180  # of an example's weight: the shop changes
LEARNING_RATE, BATCH, MOST_EPOCHS = 0.008, 512, 25
NOISE, DECAY = 0.2, 0.3  # of the inputs, in deviations, and of the weights
ORDER_STEPS, REPEAT_STEPS, DUE_STEPS = 600, 1_500, 200  # in a shop with `AMPLE_RETURNS` or more
AMPLE_RETURNS = 8_000
DUE_WINDOW_DAYS, DUE_HALF_LIFE_DAYS = 45, 200
_LENGTH_BIAS = 0.7  # 1 would weigh every gap alike; a little less did better on gaps that end in the coming weeks


class Fitter:
    def __init__(self, return_visits: int, seed: int) -> None:
        """The fewer visits customers have made after their first, the closer the model stays to the prior."""
        self._evidence, self._rng = min(return_visits / AMPLE_RETURNS, 1), np.random.default_rng(seed)

    def fit_orders(self, orders: Orders, examples: CustomerExamples) -> None:
        def loss(signals: Tensor, observed_days: Tensor, wait_days: Tensor, baskets: Tensor) -> Tensor:
            days = _horizons(len(signals))
            probability, further_per_day = orders(signals.T, days)
            further = further_per_day[0] * observed_days.clamp(0.1, COUNTED_DAYS)
            miscount = functional.poisson_nll_loss(further, (baskets - 1).relu(), log_input=False, reduction="none")
            counted: Tensor = (baskets > 0) / (1 + further.detach())  # so that a few very busy customers do not decide
            return _log_loss(probability, wait_days < days, days <= observed_days) + (miscount * counted).mean() / 4

        self._fit(orders, loss, examples, _recency(examples.observed_days), ORDER_STEPS, BATCH)

    def fit_repeats(self, repeats: Repeats, examples: ItemExamples) -> None:
        def loss(signals: Tensor, observed_days: Tensor, order_wait_days: Tensor, wait_days: Tensor) -> Tensor:
            days = _horizons(len(signals))
            ordered = (order_wait_days < days) & (days <= observed_days)
            return _log_loss(repeats(signals.T, days), wait_days < days, ordered)

        # Lists are made of the likely items, so those are drawn more often.
        likely = examples.signals[:, ITEM_SIGNALS.index("days_120")] + 0.05
        self._fit(repeats, loss, examples, _recency(examples.observed_days) * likely, REPEAT_STEPS, 2 * BATCH)

    def fit_due(self, due: Due, examples: ItemExamples) -> None:
        """To the median gap of the items that were bought again soon after a cut: those that a reminder is for."""

        def loss(signals: Tensor, wait_days: Tensor) -> Tensor:
            own = Rhythm(*signals.T[: len(Rhythm._fields)])
            error: Tensor = (due(signals.T) - own.silent_days - wait_days).abs()
            return (error / torch.sqrt(own.mean_days + own.typical_days)).mean()

        silent_days = examples.signals[:, ITEM_SIGNALS.index("silent_days")]
        weights = _recency(examples.observed_days) * np.exp2(-silent_days / DUE_HALF_LIFE_DAYS)
        weights *= examples.wait_days < DUE_WINDOW_DAYS
        # A cut falls into a long gap more often than into a short one, which would make due dates late.
        weights /= np.clip(silent_days + examples.wait_days, 1, DUE_WINDOW_DAYS) ** _LENGTH_BIAS
        self._fit(due, loss, (examples.signals, examples.wait_days), weights, DUE_STEPS, BATCH)

    def _fit(
        self,
        part: Orders | Repeats | Due,
        loss: Callable[..., Tensor],
        columns: Sequence[Floats],
        weights: Doubles,
        most_steps: int,
        batch: int,
    ) -> None:
        if not weights.any():
            return
        steps = max(min(int(most_steps * self._evidence**0.5), MOST_EPOCHS * len(weights) // batch), 20)
        part.perceptron.noise = NOISE / self._evidence**0.2
        optimiser = torch.optim.AdamW(part.parameters(), weight_decay=DECAY / self._evidence**0.5, fused=True)
        schedule = OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1, cycle_momentum=False)
        tensors = list(map(torch.from_numpy, columns))
        part.train()
        for drawn in torch.from_numpy(self._rng.choice(len(weights), (steps, batch), p=weights / weights.sum())):
            optimiser.zero_grad()
            loss(*(tensor.index_select(0, drawn) for tensor in tensors)).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        part.eval()


def _recency(observed_days: Floats) -> Doubles:
    return np.exp2(-observed_days / HALF_LIFE_DAYS, dtype=np.float64)


def _horizons(examples: int) -> Tensor:
    """Whole days, so that orders without an hour teach the same."""
    return (HORIZONS * (0.7 * torch.rand(1, examples) - 0.35).exp()).ceil()


def _log_loss(probability: Tensor, happened: Tensor, known: Tensor) -> Tensor:
    squeezed = probability * (1 - 2e-5) + 1e-5
    losses = functional.binary_cross_entropy(squeezed, happened.float(), known.float(), reduction="sum")
    return losses / probability.shape[1]
