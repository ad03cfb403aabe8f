"""A shop's baskets in the order in which they happened, and the periods that training divides them into."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nextbasket.customers.baskets import DAY_US, Basket, to_datetime
from nextbasket.errors import NextbasketError
from nextbasket.model.manifest import DataSummary

MIN_RETURN_VISITS = 10
NETWORK_SHARE, VALIDATION_SHARE = 0.55, 0.06
MAX_VALIDATION_BASKETS = 5_000
_EARLIER_SHARE, _MIN_EARLIER_VISITS = 0.4, 1_000
_BURST_BASKETS, _PACE_US = 4, DAY_US // 2


class TrainingError(NextbasketError):
    """The orders or the options cannot give a model."""


class Event(NamedTuple):
    user_id: str
    earlier: int  # how many baskets the user had before this one
    basket: Basket


class Periods(NamedTuple):
    """Positions in the timeline: the network learns before `blend`, the blend from there up to `validation`.

    A network's scores look too good on baskets that it has seen, so the blend must learn their worth on later ones.
    """

    blend: int
    validation: int


def timeline(histories: Iterable[tuple[str, Sequence[Basket]]]) -> list[Event]:
    events = [Event(user_id, n, basket) for user_id, baskets in histories for n, basket in enumerate(baskets)]
    return sorted(events, key=lambda event: (event.basket.timestamp_us, event.basket.basket_id, event.user_id))


def paced(events: Sequence[Event]) -> list[Event]:
    """Without the baskets that a customer orders faster than any household: past four at once, two a day.

    A checkout monitor or a walk-in account would otherwise be most of what a small shop's model learns from.
    """
    kept: list[Event] = []
    baskets: Counter[str] = Counter()
    rested_us: dict[str, int] = {}  # a leaky bucket for each user: the time at which it will be empty again
    for user_id, _, basket in events:
        owed_us = max(rested_us.get(user_id, 0) - basket.timestamp_us, 0)
        if owed_us <= (_BURST_BASKETS - 1) * _PACE_US:
            rested_us[user_id] = basket.timestamp_us + owed_us + _PACE_US
            kept.append(Event(user_id, baskets[user_id], basket))
            baskets[user_id] += 1
    return kept


def position_of(events: Sequence[Event], timestamp_us: int) -> int:
    """Of the first event at or after this time."""
    return bisect_left(events, timestamp_us, key=lambda event: event.basket.timestamp_us)


def periods(events: Sequence[Event]) -> Periods:
    """Cuts fall between moments, and leave a returning customer's basket in each period."""
    returns = [event.basket.timestamp_us for event in events if event.earlier]
    if len(returns) < MIN_RETURN_VISITS:
        raise TrainingError(
            f"Training needs at least {MIN_RETURN_VISITS} baskets of customers who had bought before, and these "
            f"{len(events)} baskets hold {len(returns)}; export a longer period, with the customer of each order."
        )
    moments = sorted(set(returns))
    if len(moments) < 3:
        raise TrainingError(
            f"Training needs returning customers at 3 or more different times, and these orders have {len(moments)}; "
            "export a longer period."
        )
    held_out = min(max(int(VALIDATION_SHARE * len(returns)), min(len(returns) // 5, 200)), MAX_VALIDATION_BASKETS)
    validation = max(bisect_left(moments, returns[-held_out]), 2)
    blend = min(max(bisect_left(moments, returns[int(NETWORK_SHARE * len(returns))]), 1), validation - 1)
    return Periods(position_of(events, moments[blend]), position_of(events, moments[validation]))


def earlier_periods(events: Sequence[Event], cuts: Periods) -> Periods | None:
    """Divides the network's period again, where its first part is enough to train another."""
    returns = [event.basket.timestamp_us for event in events[: cuts.blend] if event.earlier]
    if _EARLIER_SHARE * len(returns) < _MIN_EARLIER_VISITS:
        return None
    moment = returns[int(_EARLIER_SHARE * len(returns))]
    return Periods(position_of(events, moment), cuts.blend) if moment > returns[0] else None


def summary(events: Sequence[Event]) -> DataSummary:
    return DataSummary(
        users=sum(not event.earlier for event in events),
        baskets=len(events),
        lines=sum(len(event.basket.items) for event in events),
        items=len({item_id for event in events for item_id in event.basket.items}),
        first=to_datetime(events[0].basket.timestamp_us),
        last=to_datetime(events[-1].basket.timestamp_us),
    )
