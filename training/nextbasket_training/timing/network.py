"""The timing model. Perceptrons set the weights and scales of a few waiting-time distributions.

So a probability exists for any horizon and rises with it. Untrained, the perceptrons give zeros, and what is left is
the prior. Signals have shape (signals, cases), `days` has shape (horizons, cases), and every other tensor one row.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextbasket.timing.rhythm import Rhythm
from nextbasket.timing.signals import CUSTOMER_SIGNALS, CYCLE_SIGNALS, ITEM_SIGNALS, OWN_SIGNALS
from nextbasket_training.timing.perceptron import Perceptron

HIDDEN = 48
REPEAT_SIGNALS = (*ITEM_SIGNALS, *OWN_SIGNALS)
_CYCLE_ROWS = slice(ITEM_SIGNALS.index(CYCLE_SIGNALS[0]), ITEM_SIGNALS.index(CYCLE_SIGNALS[-1]) + 1)
_RECENT_PURCHASES = ITEM_SIGNALS.index("baskets_3")


def _rhythm(signals: Tensor, start: int = 0) -> Rhythm[Tensor]:
    return Rhythm(*torch.split(signals[start : start + len(Rhythm._fields)], 1))


class Cycle(nn.Module):
    """The log of the days from one time to the next."""

    def __init__(self) -> None:
        super().__init__()
        self.log_elasticity = nn.Parameter(torch.zeros(1))  # at first, twice the quantity lasts twice as long

    def forward(self, own: Rhythm[Tensor], shift: Tensor, trust: Tensor) -> Tensor:
        """Between the customer's recent gaps and a corrected mean. Gaps that agree exactly are taken as they are."""
        pooled = (own.gaps * own.mean_days.log() + own.typical_days.log()) / (own.gaps + 1) + shift
        doubt = (1 - torch.exp(-280 * own.spread**2)) * torch.sigmoid(10 * own.closest.clamp(max=0.4) - 2 - trust)
        recent = own.median_days.log()
        return recent + doubt * (pooled - recent) + self.log_elasticity.exp() * own.supply.log()


def _on_cycle(own: Rhythm[Tensor], log_cycle: Tensor, width: Tensor, days: Tensor) -> tuple[Tensor, Tensor]:
    """A log-logistic gap: the evidence for it, as a logit, and the probability that it ends within the days."""
    spread = 0.01 + (0.02 + 0.25 * own.spread.clamp(max=1.5)) * width.exp()
    silent_days = own.silent_days + 0.01
    hazard_so_far = functional.softplus((silent_days.log() - log_cycle) / spread)
    hazard_by_then = functional.softplus(((silent_days + days).log() - log_cycle) / spread)
    evidence = 4 * torch.exp(own.closest / -0.15) - hazard_so_far.clamp(max=12.0)
    return evidence, 1 - torch.exp(hazard_so_far - hazard_by_then)


def _weights(*logits: Tensor) -> tuple[Tensor, ...]:
    return torch.split(torch.cat(logits).softmax(dim=0), 1)


class Orders(nn.Module):
    """A customer comes on their own cycle, on that of an item, at random at their usual rate, rarely, or never."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.perceptron, self.cycle = Perceptron(CUSTOMER_SIGNALS, sample, HIDDEN, 14), Cycle()

    def forward(self, customers: Tensor, days: Tensor) -> tuple[Tensor, Tensor]:
        """The probability of an order within the days, and the further baskets a day of one who does order."""
        outputs = self.perceptron(customers)
        (shift, trust, width), (item_shift, item_trust, item_width) = outputs[:3], outputs[3:6]
        (pace, rare_pace, further), logits = outputs[6:9], outputs[9:]
        own, item = _rhythm(customers), _rhythm(customers, len(OWN_SIGNALS))
        for_own, by_own = _on_cycle(own, self.cycle(own, shift, trust), width, days)
        for_item, by_item = _on_cycle(item, self.cycle(item, item_shift, item_trust), item_width, days)
        visits, active_days = own.gaps + 1, own.gaps * own.mean_days + own.typical_days
        usual_rate, overall_rate = visits / active_days, visits / (active_days + own.silent_days)
        # Poisson arrivals at a rate that is Gamma-distributed, of shape 3 and of shape 1.
        at_random = 1 - (1 + days * (usual_rate * pace.exp() / 3)) ** -3
        rarely = 1 - 1 / (1 + days * (overall_rate * rare_pace.exp() / 3))
        log_visits = visits.log()
        for_random = log_visits / 2 - 3 * torch.log(1 + usual_rate * own.silent_days / 3)
        on_own, on_item, on_random, on_rare, _ = _weights(
            logits[0] + for_own - 1,
            logits[1] + for_item - 2,
            logits[2] + for_random,
            logits[3] - 1,
            logits[4] - log_visits,
        )
        probability = on_own * by_own + on_item * by_item + on_random * at_random + on_rare * rarely
        return probability, overall_rate * further.exp() / 2


class Repeats(nn.Module):
    """A customer who orders takes an item of theirs at once, on its cycle, at random, or never again."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.perceptron, self.cycle = Perceptron(REPEAT_SIGNALS, sample, HIDDEN, 8), Cycle()

    def forward(self, signals: Tensor, days: Tensor) -> Tensor:
        """The probability of buying the item within the days, given an order within them."""
        shift, trust, width, pace, *logits = self.perceptron(signals)
        own, recent_purchases = _rhythm(signals), signals[_RECENT_PURCHASES : _RECENT_PURCHASES + 1]
        for_cycle, by_cycle = _on_cycle(own, self.cycle(own, shift, trust), width, days)
        rate = (own.gaps + 0.5) / (own.gaps * own.mean_days + own.typical_days + own.silent_days)
        at_random = 1 - 1 / (1 + days * (rate * pace.exp()))
        at_once, on_cycle, on_random, _ = _weights(
            logits[0] + torch.log(recent_purchases / 4 + 0.01),
            logits[1] + for_cycle - 1,
            logits[2],
            logits[3] + 1.5 - torch.log(own.gaps + 1),
        )
        probability: Tensor = at_once + on_cycle * by_cycle + on_random * at_random
        return probability


class Due(nn.Module):
    """Days from an item's last purchase to its next. It never reads the clock, so a due date stays where it is."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.perceptron, self.cycle = Perceptron(CYCLE_SIGNALS, sample[_CYCLE_ROWS], HIDDEN // 3, 2), Cycle()

    def forward(self, items: Tensor) -> Tensor:
        log_days: Tensor = self.cycle(_rhythm(items), *self.perceptron(items[_CYCLE_ROWS]))
        return log_days.exp()[0]


class ServedTiming(nn.Module):
    def __init__(self, orders: Orders, repeats: Repeats, due: Due) -> None:
        super().__init__()
        self.orders, self.repeats, self.due = orders, repeats, due

    def forward(self, customers: Tensor, days: Tensor, items: Tensor, owner: Tensor) -> tuple[Tensor, ...]:
        """Items are judged at the first horizon only."""
        ordering, further_per_day = self.orders(customers, days)
        of_owner = torch.cat([days[:1], customers[: len(OWN_SIGNALS)]]).index_select(1, owner)
        if_ordering = self.repeats(torch.cat([items, of_owner[1:]]), of_owner[:1])
        return ordering.clamp(1e-6, 0.9999), further_per_day[0], if_ordering[0].clamp(0.0, 0.9999), self.due(items)
