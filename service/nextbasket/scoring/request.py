"""A query with the stored profile of the customer whom it is about."""

from dataclasses import dataclass

from nextbasket.scoring.query import Query


@dataclass(slots=True)
class Request:
    user_id: str | None
    query: Query
    head: bytes | None = None  # None: the customer has no baskets
    tail: bytes | None = None  # needed where `Recommender.needs_tail` says so
