"""The two ways to divide orders into what a model may see and what it must predict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nextbasket.customers.baskets import DAY_US, to_datetime
from nextbasket_training.timeline import Event, TrainingError, position_of

FUTURE_SHARE, MOST_FUTURE_BASKETS = 0.1, 10_000


@dataclass(frozen=True)
class Split:
    history: Sequence[Event]
    future: Sequence[Event]
    description: str


def at_time(events: Sequence[Event], start_us: int | None = None, end_us: int | None = None) -> Split:
    """What a shop would have had on that day. By default the future is about the last tenth, from a midnight on."""
    if end_us is not None:
        events = events[: position_of(events, end_us)]
    if start_us is None and events:
        first = events[-min(max(int(FUTURE_SHARE * len(events)), 1), MOST_FUTURE_BASKETS)]
        start_us = first.basket.timestamp_us // DAY_US * DAY_US
    cut = position_of(events, start_us or 0)
    if not 0 < cut < len(events):
        side = "before" if not cut else "from"
        raise TrainingError(f"No basket lies {side} the cut; choose --start and --end within the orders' dates.")
    return Split(events[:cut], events[cut:], f"baskets from {to_datetime(start_us or 0):%Y-%m-%d %H:%M} UTC on")


def last_baskets(events: Sequence[Event], min_history: int) -> Split:
    """The literature's split, which leaves out shorter histories. It is not causal: others' later baskets are known."""
    baskets = Counter(event.user_id for event in events)
    kept = [event for event in events if baskets[event.user_id] > min_history]
    history = [event for event in kept if event.earlier + 1 < baskets[event.user_id]]
    future = [event for event in kept if event.earlier + 1 == baskets[event.user_id]]
    return Split(history, future, "each user's last basket")
