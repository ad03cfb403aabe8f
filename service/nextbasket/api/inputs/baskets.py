"""Baskets as they are sent, and the paging of a history."""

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
    Id,
    Microseconds,
    PageSize,
    example,
    few_fields,
)
from nextbasket.customers.baskets import SECOND_US
from nextbasket.engine.clock import now_us

_ORDER = {
    "basket_id": "1001",
    "timestamp": "2025-03-01T09:30:00Z",
    "items": ["milk", {"item_id": "eggs", "quantity": 2}],
}


def _not_far_ahead(moment_us: int) -> int:
    if moment_us > now_us() + limits.MAX_SECONDS_AHEAD * SECOND_US:
        raise ValueError("Give a time at most a day ahead; check the clock and the time zone")
    return moment_us


@with_config(STRICT)
class OrderLine(TypedDict):
    item_id: Id
    quantity: NotRequired[Annotated[float, Field(gt=0, le=limits.MAX_QUANTITY, allow_inf_nan=False)]]


def _as_line(value: object) -> object:
    return few_fields(value) if isinstance(value, dict) else {"item_id": value}


def _added_up(lines: list[OrderLine]) -> list[OrderLine]:
    firsts: dict[str, OrderLine] = {}
    for line in lines:
        if (first := firsts.setdefault(line["item_id"], line)) is not line:
            first["quantity"] = first.get("quantity", 1.0) + line.get("quantity", 1.0)
            if first["quantity"] > limits.MAX_QUANTITY:
                raise ValueError(f"Give at most {limits.MAX_QUANTITY:,.0f} of an item, over all its lines")
    return list(firsts.values())


_Line = Annotated[OrderLine, BeforeValidator(_as_line, json_schema_input_type=Id | OrderLine)]


class BasketBody(Body):
    """An item is its id, or an object with a quantity. Lines for the same item are added up."""

    model_config = example(_ORDER)

    basket_id: Id | None = Field(None, description="The shop's id of the order. Send it, and any retry is safe.")
    timestamp: Annotated[Microseconds, AfterValidator(_not_far_ahead)] | None = Field(
        None, description="When it was bought: from 1970 to a day ahead, and UTC where no offset is given."
    )
    items: Annotated[
        list[_Line], Field(min_length=1, max_length=limits.MAX_BASKET_ITEMS, fail_fast=True), AfterValidator(_added_up)
    ]

    def quantities(self) -> dict[str, float]:
        return {line["item_id"]: line.get("quantity", 1.0) for line in self.items}


class UserBasketBody(BasketBody):
    model_config = example({"user_id": "anna", **_ORDER})

    user_id: Id


class BasketBatch(Body):
    model_config = example({"baskets": [{"user_id": "anna", **_ORDER}]})

    # Each is checked by itself, so that one bad basket does not hold back the rest.
    baskets: list[SkipValidation[UserBasketBody]] = Field(min_length=1, max_length=limits.MAX_BATCH_BASKETS)


class HistoryPage(BaseModel):
    limit: PageSize = 100
    cursor: str | None = Field(None, description="The `next` of the page before.")
