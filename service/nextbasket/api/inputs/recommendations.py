"""The parameters of a recommendation."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
)

from nextbasket import limits
from nextbasket.api.inputs.fields import (
    Body,
    Count,
    Id,
    Microseconds,
    Text,
    VisitTime,
    example,
)
from nextbasket.engine.clock import now_us
from nextbasket.scoring.query import Mode, Query, Strategy


def _count_or_auto(value: object) -> object:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 9:
        value = int(value)
    if value == "auto" or (type(value) in (int, float) and value in range(1, limits.MAX_K + 1)):
        return int(value) if isinstance(value, float) else value
    raise ValueError(f"Give a whole number from 1 to {limits.MAX_K}, or auto")


_K = Annotated[int | Literal["auto"], BeforeValidator(_count_or_auto, json_schema_input_type=Count | Literal["auto"])]
DueDays = Annotated[float, Field(ge=0, le=limits.MAX_DUE_DAYS, allow_inf_nan=False)]
WithinDays = Annotated[float, Field(ge=1, le=limits.MAX_WITHIN_DAYS, allow_inf_nan=False)]
Score = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


def filter_list(description: str) -> Any:
    return Field(default_factory=list, max_length=limits.MAX_FILTER_VALUES, fail_fast=True, description=description)


class RecommendationParameters(BaseModel):
    """The parameters of a recommendation, as a URL gives them."""

    k: _K = Field(10, description="How many items; `auto` sizes the basket by expected F1.")
    at: VisitTime | None = Field(None, description="The time of the visit, or its date alone. The default is now.")
    strategy: Strategy | None = Field(None, description="The default is the model's own.")
    mode: Mode = Field("all", description="`repeat`: only items bought before. `new`: only items never bought.")
    explain: bool = Field(False, description="Say why each item is there, and when it is due.")
    exclude: list[Id] = filter_list("Items to leave out.")
    cart: list[Id] = filter_list("Items in the cart. They are left out, and their companions rise.")
    category: list[Text] = filter_list("Only items of these categories.")
    exclude_category: list[Text] = filter_list("No items of these categories.")
    due_within_days: DueDays | None = Field(
        None, description="Only items that are overdue, or due within this many days."
    )
    due_after: Microseconds | None = Field(
        None, description="With `due_within_days`: leave out what had fallen due by this time."
    )
    within_days: WithinDays | None = Field(
        None, description="Score the chance of buying within this many days of `at`, with no visit assumed."
    )
    location: Id | None = Field(None, description="The store, market or channel of the visit.")
    max_per_group: Count | None = Field(None, description="The most sizes and flavours of one product.")
    max_per_category: Count | None = Field(None, description="The most items of one category.")
    min_score: Score | None = Field(None, description="Leave out items that score below this.")
    fallback: bool = Field(True, description="Whether a user with no baskets gets best sellers, or nothing.")
    experiment: Id | None = Field(None, description="Answer as the customer's arm of this experiment, and count them.")

    @field_validator("due_after")
    @classmethod
    def _with_due_within_days(cls, due_after: int | None, others: ValidationInfo) -> int | None:
        # A `due_within_days` that was refused is absent, and has an error of its own.
        if due_after is not None and others.data.get("due_within_days", 0) is None:
            raise ValueError("Give due_within_days too")
        return due_after

    def query(self) -> Query:
        return Query(
            at_us=now_us() if self.at is None else self.at.at_us,
            hour_known=self.at is None or self.at.hour_known,
            k=None if self.k == "auto" else self.k,
            strategy=self.strategy,
            mode=self.mode,
            explain=self.explain,
            exclude=tuple(self.exclude),
            cart=tuple(self.cart),
            categories=tuple(self.category),
            exclude_categories=tuple(self.exclude_category),
            due_within_days=self.due_within_days,
            due_after_us=self.due_after,
            within_days=self.within_days,
            location=self.location,
            max_per_group=self.max_per_group,
            max_per_category=self.max_per_category,
            min_score=self.min_score,
            fallback=self.fallback,
            experiment=self.experiment,
        )


class RecommendationBody(RecommendationParameters, Body):
    """The parameters of the GET, and an allow-list."""

    model_config = example({"k": 3, "cart": ["milk"], "allow": ["bread", "eggs", "butter", "tea"]})

    allow: Annotated[list[Id], Field(max_length=limits.MAX_ALLOWED_ITEMS, fail_fast=True)] | None = Field(
        None, description="Only these items: one store's assortment."
    )

    def query(self) -> Query:
        query = super().query()
        query.allow = None if self.allow is None else tuple(self.allow)
        return query
