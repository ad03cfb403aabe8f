"""Prices, locations and transitions: what a request may lack, and what a shop's blend keeps only where it helps."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import torch

from nextbasket.scoring.signals import ALL_SIGNALS, SignalNames
from nextbasket.scoring.signals.group import GROUP_OF
from nextbasket.shop.transitions import is_followed
from nextbasket_training.blend.examples import Batch, Example
from nextbasket_training.blend.model import Blend
from nextbasket_training.blend.validation import validate
from nextbasket_training.progress import Progress
from nextbasket_training.timeline import Event

_RETIRED = ("empg",)  # adds nothing to the other signals on any data set; older bundles still read it
HIDDEN_SHARE = 0.15  # of the baskets are learned without each kind
LEAST_GAIN = 0.001  # as a share of the validation loss
_LEAST_FOLLOWED = 0.1  # of returning customers' baskets must be small and early ones, for transitions to be tried


def signals_for(events: Sequence[Event]) -> SignalNames:
    """Those worth computing for this shop."""
    returning = [(event.earlier, len(event.basket.items)) for event in events if event.earlier]
    present = {
        "prices": any(event.basket.prices for event in events),
        "locations": len({event.basket.location for event in events} - {None}) > 1,
        "transitions": sum(is_followed(*each) for each in returning) >= _LEAST_FOLLOWED * len(returning),
    }
    names = (name for name in ALL_SIGNALS.all if name not in _RETIRED)
    return SignalNames.of([name for name in names if present.get(GROUP_OF[name].optional or "", True)])


@cache
def optional_signals(names: SignalNames) -> dict[str, SignalNames]:
    """By kind."""
    kinds = defaultdict(list)
    for name in names.all:
        if kind := GROUP_OF[name].optional:
            kinds[kind].append(name)
    return {kind: SignalNames.of(members) for kind, members in kinds.items()}


def hide_at_random(batch: Batch, names: SignalNames) -> None:
    """So that the blend does as well without a kind as one that never had it. Works in place."""
    for kind in optional_signals(names).values():
        shown = torch.rand(len(batch.visits), device=batch.visits.device) >= HIDDEN_SHARE
        batch.signals[list(map(names.per_candidate.index, kind.per_candidate))] *= shown[batch.owner]
        batch.visits[:, list(map(names.per_visit.index, kind.per_visit))] *= shown[:, None]


def useless_signals(blend: Blend, validation: Sequence[Example], progress: Progress) -> list[str]:
    """Those of each kind whose gain is shown to be negligible. Where few baskets leave it in doubt, the kind stays."""
    useless: list[str] = []
    if kinds := optional_signals(blend.names):
        losses = validate(blend, validation).losses
    for kind, members in kinds.items():
        blind = blend.without(members.all)
        blind_losses = validate(blind, [example.narrowed(blend.names, blind.names) for example in validation]).losses
        gains = (blind_losses - losses) / (blind_losses.mean() + 1e-9)
        margin = 2 * gains.std() / len(gains) ** 0.5
        kept = gains.mean() + margin >= LEAST_GAIN
        verdict = "kept" if kept else "left out"
        progress.say(f"Gain from {kind}: {gains.mean():.2%} ± {margin:.2%} of the loss; {verdict}")
        useless += () if kept else members.all
    return useless
