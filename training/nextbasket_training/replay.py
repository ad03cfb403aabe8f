"""Plays a timeline through the service's own fold and counts, stopping wherever a basket is to be predicted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from nextbasket.customers.baskets import Basket
from nextbasket.customers.fold import advance_all
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.shop.counting import counts_added
from nextbasket.shop.shop import Shop
from nextbasket_training.timeline import Event

Upcoming = tuple[Event, Statistics]  # a basket, and its user just before it
_USERS_AT_ONCE = 64


class Replay:
    def __init__(self) -> None:
        self.shop = Shop()
        self.statistics: dict[str, Statistics] = {}

    def reveal(self, events: Iterable[Event]) -> None:
        baskets: defaultdict[str, list[Basket]] = defaultdict(list)
        for event in events:
            baskets[event.user_id].append(event.basket)
        steps = {user_id: (self.statistics.get(user_id, NO_STATISTICS), added) for user_id, added in baskets.items()}
        waiting = iter(steps)
        while user_ids := list(islice(waiting, _USERS_AT_ONCE)):
            self.statistics.update(zip(user_ids, advance_all([steps[each] for each in user_ids]), strict=True))
        if steps:
            self.shop.market.apply(counts_added(steps.values()))

    def questions(self, events: Sequence[Event], asked: Iterable[int], lag: int = 0) -> Iterator[list[Upcoming]]:
        """Batches of the events at these rising positions, each with its user's statistics just before.

        While a batch is out, the shop has seen nothing of its moment or later. It may also miss the `lag` events
        before that, which makes batches larger; the user's own baskets are never missed.
        """
        revealed = 0
        batch: list[Upcoming] = []
        moment, moment_us = 0, None
        for position in asked:
            event = events[position]
            if event.basket.timestamp_us != moment_us:
                moment, moment_us = position, event.basket.timestamp_us
                while moment and events[moment - 1].basket.timestamp_us == moment_us:
                    moment -= 1
            stale = moment - revealed > lag or any(e.user_id == event.user_id for e in events[revealed:moment])
            if batch and (stale or len(batch) == MAX_BATCH):
                yield batch
                batch = []
            if stale:
                self.reveal(events[revealed:moment])
                revealed = moment
            batch.append((event, self.statistics.get(event.user_id, NO_STATISTICS)))
        if batch:
            yield batch
