"""An experiment, its arms, and the assignment of a customer to one of them."""

from dataclasses import replace
from hashlib import blake2b

import msgspec

from nextbasket.scoring.query import Mode, Query, Strategy

CONTROL = 0  # the number of the arm that the others are compared with
_OVERRIDES = (
    "k",
    "strategy",
    "mode",
    "due_within_days",
    "within_days",
    "max_per_group",
    "max_per_category",
    "min_score",
    "fallback",
)


class Arm(msgspec.Struct, frozen=True, omit_defaults=True):
    """A setting that the arm leaves out is the caller's."""

    name: str
    share: float
    hold_out: bool = False
    k: int | None = None
    strategy: Strategy | None = None
    mode: Mode | None = None
    due_within_days: float | None = None
    within_days: float | None = None
    max_per_group: int | None = None
    max_per_category: int | None = None
    min_score: float | None = None
    fallback: bool | None = None
    category: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exclude_category: tuple[str, ...] = ()

    def applied_to(self, query: Query) -> Query:
        """The arm's settings replace the caller's. What either of them excludes stays out."""
        if self.hold_out:
            return replace(query, k=0)
        changes = {name: value for name in _OVERRIDES if (value := getattr(self, name)) is not None}
        if self.category:
            changes["categories"] = self.category
        if self.exclude:
            changes["exclude"] = query.exclude + self.exclude
        if self.exclude_category:
            changes["exclude_categories"] = query.exclude_categories + self.exclude_category
        return replace(query, **changes) if changes else query


class Experiment(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    salt: str  # random; it also tells the experiment from a deleted one of the same name
    arms: tuple[Arm, ...]
    started_us: int
    stopped_us: int | None = None

    def assign(self, user_id: str) -> int:
        """The number of the customer's arm. Running experiments depend on this, so it must never change."""
        digest = blake2b(user_id.encode(), digest_size=6, key=self.salt.encode()).digest()
        point = int.from_bytes(digest) / 2**48  # uniform in [0, 1)
        for number, arm in enumerate(self.arms):
            if (point := point - arm.share) < 0:
                return number
        return len(self.arms) - 1  # the shares were rounded
