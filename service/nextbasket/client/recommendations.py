"""The client's calls for what a customer will buy."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal, TypedDict, Unpack

from nextbasket.client.connection import Connection, path_of
from nextbasket.scoring.query import Answer, Mode, Strategy


class RecommendationOptions(TypedDict, total=False):
    k: int | Literal["auto"]
    at: datetime | date
    strategy: Strategy
    mode: Mode
    explain: bool
    exclude: Sequence[str]
    cart: Sequence[str]
    category: Sequence[str]
    exclude_category: Sequence[str]
    allow: Sequence[str]
    due_within_days: float
    due_after: datetime | date
    within_days: float
    location: str
    max_per_group: int
    max_per_category: int
    min_score: float
    fallback: bool
    experiment: str


class RecommendationCalls(Connection):
    def recommend(self, user_id: str | None, **options: Unpack[RecommendationOptions]) -> Answer:
        """`user_id` is None for an anonymous visitor."""
        path = "/v1/recommendations" if user_id is None else path_of("users", user_id, "recommendations")
        return self._fetch(Answer, "POST", path, options)
