"""Whether a new model may replace the active one."""

from collections.abc import Sequence
from dataclasses import dataclass

from nextbasket.customers.baskets import to_microseconds
from nextbasket.model.bundle import Bundle
from nextbasket.model.manifest import Comparison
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
    comparison: Comparison | None = None


def compare(new: Bundle, active: Bundle, events: Sequence[Event]) -> Verdict:
    """On the final baskets, which neither has learned from, each with its own default strategy.

    Where those are too few, all the new model's held-out baskets count. If the orders end before the active model's
    final days, a tie is no reason to change: such baskets cannot show what the new model has missed since.
    """
    ours_from, theirs_from = (
        position_of(events, to_microseconds(bundle.manifest.validation.start)) for bundle in (new, active)
    )
    cut = max(ours_from, theirs_from)
    if _returning(events[cut:]) < MIN_BASKETS:
        cut = ours_from
    baskets, old = _returning(events[cut:]), theirs_from == len(events)
    age = f"; its orders are older than that model's, which reach {active.manifest.data.last:%Y-%m-%d}" * old
    if baskets < MIN_BASKETS:
        return Verdict(False, f"{baskets} held-out baskets are too few to compare it with {active.version}{age}")
    contenders = {"new": asking(new.on_trial(), None, K), "active": asking(active.on_trial(), None, K)}
    predictions = predict(Split(events[:cut], events[cut:], ""), contenders, min_history=1)
    ours, theirs = (ndcg(predictions.hits(name, K), predictions.sizes) for name in contenders)
    lead = lead_of(ours - theirs, [event.user_id for event in predictions.events])
    return Verdict(
        lead.low <= 0 if old else lead.high < 0,
        f"on {baskets:,} held-out baskets its NDCG@10 is {ours.mean():.4f}, and that of {active.version} is "
        f"{theirs.mean():.4f} (95% interval of the difference {lead.low:+.4f} to {lead.high:+.4f}){age}",
        Comparison(active.version, baskets, float(ours.mean()), float(theirs.mean()), lead.low, lead.high),
    )


def _returning(events: Sequence[Event]) -> int:
    return sum(event.earlier > 0 for event in events)
