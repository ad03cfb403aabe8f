"""Every rule on what a request may hold. Both the checks and the OpenAPI document are made from these types."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NotRequired
from urllib.parse import unquote

from fastapi import Path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SkipValidation,
    WithJsonSchema,
    model_validator,
    with_config,
)
from typing_extensions import TypedDict

from nextbasket import limits
from nextbasket.customers.baskets import SECOND_US, to_microseconds
from nextbasket.engine.clock import now_us
from nextbasket.scoring.query import Mode, Query, Strategy

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d:|$)")
_LAST_US = to_microseconds(datetime(2100, 1, 1, tzinfo=UTC))
_STRICT = ConfigDict(extra="forbid", strict=True)
_MOST_FIELDS = 20  # more than any object has


def _few_fields(value: object) -> object:
    """pydantic would make an error of each unknown field, and a body has room for half a million."""
    if isinstance(value, dict) and len(value) > _MOST_FIELDS:
        raise ValueError("Give only the fields that /openapi.json lists")
    return value


class _Body(BaseModel):
    _bounded = model_validator(mode="before")(staticmethod(_few_fields))


def _integer_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _unquoted(segment: str) -> str:
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        raise ValueError("Percent-encode the id as UTF-8") from None


def _microseconds(value: object) -> int:
    if not isinstance(value, str) or not _DATE.match(value):
        raise ValueError("Give RFC 3339 text such as 2025-03-01T09:30:00Z, not a count of seconds or milliseconds")
    try:
        moment_us = to_microseconds(datetime.fromisoformat(value.upper()))
    except ValueError:
        raise ValueError("Give a real time such as 2025-03-01T09:30:00Z; in a URL, write + as %2B") from None
    if not 0 <= moment_us < _LAST_US:
        raise ValueError("Give a time from 1970 to 2099")
    return moment_us


def _not_far_ahead(moment_us: int) -> int:
    if moment_us > now_us() + limits.MAX_SECONDS_AHEAD * SECOND_US:
        raise ValueError("Give a time at most a day ahead; check the clock and the time zone")
    return moment_us


def _count_or_auto(value: object) -> object:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 9:
        value = int(value)
    if value == "auto" or (type(value) in (int, float) and value in range(1, limits.MAX_K + 1)):
        return int(value) if isinstance(value, float) else value
    raise ValueError(f"Give a whole number from 1 to {limits.MAX_K}, or auto")


_Opaque = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_LENGTH)]
Id = Annotated[_Opaque, BeforeValidator(_integer_as_text, json_schema_input_type=_Opaque | int)]
# Routes are matched on the path as it was sent, so that %2F divides nothing; ids are decoded afterwards.
SegmentId = Annotated[_Opaque, BeforeValidator(_unquoted)]
UserId = Annotated[SegmentId, Path(description="The shop's id of the customer, percent-encoded.", examples=["anna"])]
BasketId = Annotated[SegmentId, Path(description="The shop's id of the order, percent-encoded.", examples=["1001"])]
ItemId = Annotated[SegmentId, Path(description="The shop's id of the item, percent-encoded.", examples=["milk"])]
Text = Annotated[str, Field(max_length=limits.MAX_TEXT_LENGTH)]
Microseconds = Annotated[
    int, BeforeValidator(_microseconds), WithJsonSchema({"type": "string", "format": "date-time"}, "validation")
]
_Count = Annotated[int, Field(ge=1, le=limits.MAX_K)]
_K = Annotated[int | Literal["auto"], BeforeValidator(_count_or_auto, json_schema_input_type=_Count | Literal["auto"])]
_PageSize = Annotated[int, Field(ge=1, le=limits.MAX_PAGE, description="The most entries to return.")]


def _filter(description: str) -> Any:
    return Field(default_factory=list, max_length=limits.MAX_FILTER_VALUES, fail_fast=True, description=description)


def _example(body: dict[str, Any]) -> ConfigDict:
    return ConfigDict(**_STRICT, json_schema_extra={"examples": [body]})


@with_config(_STRICT)
class OrderLine(TypedDict):
    item_id: Id
    quantity: NotRequired[Annotated[float, Field(gt=0, le=limits.MAX_QUANTITY, allow_inf_nan=False)]]


def _as_line(value: object) -> object:
    return _few_fields(value) if isinstance(value, dict) else {"item_id": value}


def _added_up(lines: list[OrderLine]) -> list[OrderLine]:
    firsts: dict[str, OrderLine] = {}
    for line in lines:
        if (first := firsts.setdefault(line["item_id"], line)) is not line:
            first["quantity"] = first.get("quantity", 1.0) + line.get("quantity", 1.0)
            if first["quantity"] > limits.MAX_QUANTITY:
                raise ValueError(f"Give at most {limits.MAX_QUANTITY:,.0f} of an item, over all its lines")
    return list(firsts.values())


_Line = Annotated[OrderLine, BeforeValidator(_as_line, json_schema_input_type=Id | OrderLine)]
_ORDER = {
    "basket_id": "1001",
    "timestamp": "2025-03-01T09:30:00Z",
    "items": ["milk", {"item_id": "eggs", "quantity": 2}],
}


class NewBasket(_Body):
    """An item is its id, or an object with a quantity. Lines for the same item are added up."""

    model_config = _example(_ORDER)

    basket_id: Id | None = Field(None, description="The shop's id of the order. Send it, and any retry is safe.")
    timestamp: Annotated[Microseconds, AfterValidator(_not_far_ahead)] | None = Field(
        None, description="When it was bought: from 1970 to a day ahead, and UTC where no offset is given."
    )
    items: Annotated[
        list[_Line], Field(min_length=1, max_length=limits.MAX_BASKET_ITEMS, fail_fast=True), AfterValidator(_added_up)
    ]

    def quantities(self) -> dict[str, float]:
        return {line["item_id"]: line.get("quantity", 1.0) for line in self.items}


class UserBasket(NewBasket):
    model_config = _example({"user_id": "anna", **_ORDER})

    user_id: Id


class BasketBatch(_Body):
    model_config = _example({"baskets": [{"user_id": "anna", **_ORDER}]})

    # Each is checked by itself, so that one bad basket does not hold back the rest.
    baskets: list[SkipValidation[UserBasket]] = Field(min_length=1, max_length=limits.MAX_BATCH_BASKETS)


class Merge(_Body):
    model_config = _example({"from_user_id": "guest-81"})

    from_user_id: Id = Field(description="The guest, whose baskets and muted items move to this user.")


@with_config(_STRICT)
class ItemChange(TypedDict):
    """A field that is left out, or null, keeps its value."""

    item_id: Id
    name: NotRequired[Text | None]
    category: NotRequired[Text | None]
    available: NotRequired[bool | None]
    recommendable: NotRequired[bool | None]


class ItemBatch(_Body):
    model_config = _example({"items": [{"item_id": "milk", "name": "Whole milk", "category": "Dairy"}]})

    items: list[Annotated[ItemChange, BeforeValidator(_few_fields)]] = Field(
        min_length=1, max_length=limits.MAX_BATCH_ITEMS, fail_fast=True
    )


class Question(BaseModel):
    """The parameters of a recommendation, as a URL gives them."""

    k: _K = Field(10, description="How many items; `auto` sizes the basket by expected F1.")
    at: Microseconds | None = Field(None, description="The time of the visit. The default is now.")
    strategy: Strategy | None = Field(None, description="The default is the model's own.")
    mode: Mode = Field("all", description="`repeat`: only items bought before. `new`: only items never bought.")
    explain: bool = Field(False, description="Say why each item is there, and when it is due.")
    exclude: list[Id] = _filter("Items to leave out.")
    cart: list[Id] = _filter("Items in the cart. They are left out, and their companions rise.")
    category: list[Text] = _filter("Only items of these categories.")
    due_within_days: float | None = Field(
        None,
        ge=0,
        le=limits.MAX_DUE_DAYS,
        allow_inf_nan=False,
        description="Only items that are overdue, or due within this many days.",
    )
    fallback: bool = Field(True, description="Whether a user with no baskets gets best sellers, or nothing.")

    def query(self) -> Query:
        return Query(
            at_us=now_us() if self.at is None else self.at,
            k=None if self.k == "auto" else self.k,
            strategy=self.strategy,
            mode=self.mode,
            explain=self.explain,
            exclude=tuple(self.exclude),
            cart=tuple(self.cart),
            categories=tuple(self.category),
            due_within_days=self.due_within_days,
            fallback=self.fallback,
        )


class PostedQuestion(Question, _Body):
    """The parameters of the GET, and an allow-list."""

    model_config = _example({"k": 3, "cart": ["milk"], "allow": ["bread", "eggs", "butter", "tea"]})

    allow: Annotated[list[Id], Field(max_length=limits.MAX_ALLOWED_ITEMS, fail_fast=True)] | None = Field(
        None, description="Only these items: one store's assortment."
    )

    def query(self) -> Query:
        query = super().query()
        query.allow = None if self.allow is None else tuple(self.allow)
        return query


class HistoryPage(BaseModel):
    limit: _PageSize = 100
    cursor: str | None = Field(None, description="The `next` of the page before.")


class ItemSearch(BaseModel):
    q: Text = Field("", description="Words that the name, category or id must hold, in any letter case.")
    limit: _PageSize = 20


class UserSample(BaseModel):
    limit: Annotated[int, Field(ge=1, le=limits.MAX_K, description="The most users to return.")] = 10
