"""A query with the profile of the customer whom it is about."""

from dataclasses import dataclass

from nextbasket.customers.profile import unpack
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.scoring.query import Query


@dataclass(slots=True)
class Request:
    user_id: str | None
    query: Query
    head: bytes | None = None  # None: the user has no baskets
    tail: bytes | None = None  # needed where `Recommender.needs_tail` says so

    def statistics(self) -> Statistics:
        return (self.head and unpack(self.head, self.tail)) or NO_STATISTICS
