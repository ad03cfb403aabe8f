"""Changes to the catalogue, and searches of it."""

from typing import Annotated, NotRequired

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    with_config,
)
from typing_extensions import TypedDict

from nextbasket import limits
from nextbasket.api.inputs.fields import (
    STRICT,
    Body,
    Id,
    PageSize,
    Text,
    example,
    few_fields,
)


@with_config(STRICT)
class ItemChange(TypedDict):
    """A field that is left out, or null, keeps its value."""

    item_id: Id
    name: NotRequired[Text | None]
    category: NotRequired[Text | None]
    available: NotRequired[bool | None]
    recommendable: NotRequired[bool | None]


class ItemBatch(Body):
    model_config = example({"items": [{"item_id": "milk", "name": "Whole milk", "category": "Dairy"}]})

    items: list[Annotated[ItemChange, BeforeValidator(few_fields)]] = Field(
        min_length=1, max_length=limits.MAX_BATCH_ITEMS, fail_fast=True
    )


class ItemSearch(BaseModel):
    q: Text = Field("", description="Words that the name, category or id must hold, in any letter case.")
    limit: PageSize = 20
