"""Whether a new model may replace the active one."""

from collections.abc import Sequence
from dataclasses import dataclass

from nextbasket.core.baskets import to_microseconds
from nextbasket.model.bundle import Bundle
from nextbasket_training.backtest.predictions import asking, predict
from nextbasket_training.backtest.results import lead_of
from nextbasket_training.backtest.splits import Split
from nextbasket_training.metrics import ndcg
from nextbasket_training.timeline import Event, position_of

MIN_BASKETS, K = 50, 10


@dataclass(frozen=True)
class Verdict:
    worse: bool
    reason: str


def compare(new: Bundle, active: Bundle, events: Sequence[Event]) -> Verdict:
    """On the final baskets, which neither has learned from, each with its own default strategy."""
    cut = position_of(events, to_microseconds(max(bundle.manifest.validation.start for bundle in (new, active))))
    baskets = sum(event.earlier > 0 for event in events[cut:])
    if baskets < MIN_BASKETS:
        return Verdict(False, f"{baskets} held-out baskets are too few to compare it with {active.version}")
    contenders = {"new": asking(new.on_trial(), None, K), "active": asking(active.on_trial(), None, K)}
    predictions = predict(Split(events[:cut], events[cut:], ""), contenders, min_history=1)
    ours, theirs = (ndcg(predictions.hits(name, K), predictions.sizes) for name in contenders)
    lead = lead_of(ours - theirs, [event.user_id for event in predictions.events])
    return Verdict(
        lead.high < 0,
        f"on {baskets:,} held-out baskets its NDCG@10 is {ours.mean():.4f}, and that of {active.version} is "
        f"{theirs.mean():.4f} (95% interval of the difference {lead.low:+.4f} to {lead.high:+.4f})",
    )
