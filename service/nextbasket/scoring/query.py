"""What a caller asks for, and what comes back."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import msgspec

from nextbasket.timing.forecast import Forecast

Strategy = Literal["learned", "hybrid", "hybrid_mpg", "prmnbr", "empg", "mpg", "frequency", "popular"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
Mode = Literal["all", "repeat", "new"]
Rule = Literal["boost", "max_per_group", "max_per_category"]
IntervalSource = Literal["own", "estimate"]
Reason = Literal["due", "regular", "bought_before", "goes_with_cart", "similar_to_history", "popular"]


@dataclass(slots=True)
class Query:
    at_us: int
    k: int | None = 10  # None sizes the basket by expected F1, which needs the probabilities of `learned`
    strategy: Strategy | None = None  # None is the bundle's default
    mode: Mode = "all"
    explain: bool = False
    exclude: tuple[str, ...] = ()  # with the user's muted items
    cart: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    allow: tuple[str, ...] | None = None  # one store's assortment
    due_within_days: float | None = None  # only the user's items that are due by then, or overdue
    fallback: bool = True  # whether a user with no baskets gets best sellers or nothing
    hour_known: bool = True  # False where the caller gave a date alone, and `at_us` is its midnight
    location: str | None = None  # where the visit is
    within_days: float | None = None  # scores are then for this many days from `at_us`, with no visit assumed
    due_after_us: int | None = None  # with `due_within_days`: leaves out what had fallen due by this time
    max_per_group: int | None = None
    max_per_category: int | None = None
    exclude_categories: tuple[str, ...] = ()
    min_score: float | None = None
    experiment: str | None = None  # its name; the engine applies the customer's arm
    with_forecast: bool = False  # for `within_days`; with a `k` of zero, no items are scored

    @property
    def narrow(self) -> bool:
        """Whether the answer may lie outside the usual candidates."""
        return self.mode != "all" or bool(self.categories) or self.allow is not None or self.due_within_days is not None


class Terms(msgspec.Struct):
    """The papers' terms. `prmnbr` is Eq. 9 whole, and `correlation` is its α-weighted part."""

    prmnbr: float
    correlation: float
    empg: float


class Explanation(msgspec.Struct, omit_defaults=True):
    """Times are RFC 3339. The purchase fields are null for an item that the user never bought."""

    reason: Reason
    times_bought: int
    last_bought: str | None
    usual_interval_days: float | None
    due: str | None
    usual_quantity: float | None
    terms: Terms
    interval_source: IntervalSource | None = None  # whether `usual_interval_days` comes from the user's own purchases
    bought_as: str | None = None  # the replaced item that was bought last, whose purchases count for this one
    variant_bought: str | None = None  # the variant that was bought since, from which `due` is counted
    moved_by: tuple[Rule, ...] = ()  # the rules that gave it another place than its score would


class Recommendation(msgspec.Struct, omit_defaults=True, gc=False):
    item_id: str
    score: float
    name: str | None = None
    category: str | None = None
    price: float | None = None
    attributes: dict[str, Any] | None = None
    explanation: Explanation | None = None


class Answer(msgspec.Struct, omit_defaults=True, gc=False):
    """The body of a recommendations response. `user_id` is null for an anonymous visitor."""

    user_id: str | None
    model_version: str
    strategy: Strategy
    source: Literal["personal", "popular", "held_out"]
    items: list[Recommendation]
    arm: str | None = None  # under a running experiment


class AnswerWithForecast(Answer, kw_only=True, gc=False):
    forecast: Forecast


def forecast_of(answer: Answer) -> Forecast:
    """Of the answer to a query `with_forecast`."""
    assert isinstance(answer, AnswerWithForecast)
    return answer.forecast
