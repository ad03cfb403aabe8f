"""Baskets as they are sent, and the paging of a history."""

from collections import defaultdict
from typing import Annotated, NotRequired

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    SkipValidation,
    with_config,
)
from typing_extensions import TypedDict

from nextbasket import limits
from nextbasket.api.inputs.fields import (
    STRICT,
    Body,
    BodyUserId,
    Id,
    Microseconds,
    PageSize,
    example,
    few_fields,
)
from nextbasket.customers.baskets import SECOND_US, mean_price
from nextbasket.engine import NewBasket
from nextbasket.engine.clock import now_us

_ORDER = {
    "basket_id": "1001",
    "timestamp": "2025-03-01T09:30:00Z",
    "items": ["milk", {"item_id": "eggs", "quantity": 2, "price": 3.2}],
}


def _not_far_ahead(moment_us: int) -> int:
    if moment_us > now_us() + limits.MAX_SECONDS_AHEAD * SECOND_US:
        raise ValueError("Give a time at most a day ahead; check the clock and the time zone")
    return moment_us


@with_config(STRICT)
class OrderLine(TypedDict):
    item_id: Id
    quantity: NotRequired[Annotated[float, Field(gt=0, le=limits.MAX_QUANTITY, allow_inf_nan=False)]]
    price: NotRequired[Annotated[float, Field(ge=0, le=limits.MAX_PRICE, allow_inf_nan=False)] | None]


def _as_line(value: object) -> object:
    return few_fields(value) if isinstance(value, dict) else {"item_id": value}


def _added_up(lines: list[OrderLine]) -> list[OrderLine]:
    if len({line["item_id"] for line in lines}) == len(lines):
        return lines
    by_item: defaultdict[str, list[OrderLine]] = defaultdict(list)
    for line in lines:
        by_item[line["item_id"]].append(line)
    return [same[0] if len(same) == 1 else _as_one(same) for same in by_item.values()]


def _as_one(lines: list[OrderLine]) -> OrderLine:
    quantity = sum(line.get("quantity", 1.0) for line in lines)
    if quantity > limits.MAX_QUANTITY:
        raise ValueError(f"Give at most {limits.MAX_QUANTITY:,.0f} of an item, over all its lines")
    priced = [(line.get("quantity", 1.0), price) for line in lines if (price := line.get("price")) is not None]
    return {"item_id": lines[0]["item_id"], "quantity": quantity, "price": mean_price(priced) if priced else None}


_Line = Annotated[OrderLine, BeforeValidator(_as_line, json_schema_input_type=Id | OrderLine)]


class BasketBody(Body):
    """An item is its id, or an object with a quantity and a unit price. Lines for the same item are added up."""

    model_config = example(_ORDER)

    basket_id: Id | None = Field(None, description="The shop's id of the order. Send it, and any retry is safe.")
    timestamp: Annotated[Microseconds, AfterValidator(_not_far_ahead)] | None = Field(
        None, description="When it was bought: from 1970 to a day ahead, and UTC where no offset is given."
    )
    items: Annotated[
        list[_Line], Field(min_length=1, max_length=limits.MAX_BASKET_ITEMS, fail_fast=True), AfterValidator(_added_up)
    ]
    location: Id | None = Field(None, description="The shop's id of the store, market or channel.")

    def new_basket(self) -> NewBasket:
        quantities = {line["item_id"]: line.get("quantity", 1.0) for line in self.items}
        prices = {line["item_id"]: price for line in self.items if (price := line.get("price")) is not None}
        return NewBasket(quantities, self.basket_id, self.timestamp, prices, self.location)


class UserBasketBody(BasketBody):
    model_config = example({"user_id": "anna", **_ORDER})

    user_id: BodyUserId


class BasketBatch(Body):
    model_config = example({"baskets": [{"user_id": "anna", **_ORDER}]})

    # Each is checked by itself, so that one bad basket does not hold back the rest.
    baskets: list[SkipValidation[UserBasketBody]] = Field(min_length=1, max_length=limits.MAX_BATCH_BASKETS)


class HistoryPage(BaseModel):
    limit: PageSize = 100
    cursor: str | None = Field(None, description="The `next` of the page before.")
