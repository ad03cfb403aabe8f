"""Changes to the catalogue, and searches of it."""

from typing import Annotated, Any, Literal, NotRequired

import msgspec
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, WrapValidator, with_config
from typing_extensions import TypedDict

from nextbasket import limits
from nextbasket.api.inputs.fields import STRICT, Body, Id, PageSize, Text, example, few_fields
from nextbasket.shop.item import EMPTY, ItemFacts

_Fact = Literal[
    "name",
    "category",
    "categories",
    "available",
    "recommendable",
    "price",
    "attributes",
    "group",
    "replaced_by",
    "boost",
    "unavailable_at",
]
_Categories = Annotated[list[Text], Field(max_length=limits.MAX_ITEM_CATEGORIES, fail_fast=True)]
_IdOrEmpty = Annotated[Id, WrapValidator(lambda value, check: value if value == "" else check(value))]
_Locations = Annotated[list[Id], Field(max_length=limits.MAX_ITEM_LOCATIONS, fail_fast=True)]


@with_config(STRICT)
class ItemChange(TypedDict):
    """A fact that is left out, or null, keeps its value. To remove one, name it in `clear`."""

    item_id: Id
    name: NotRequired[Text | None]
    category: NotRequired[Text | None]
    categories: NotRequired[_Categories | None]
    available: NotRequired[bool | None]
    recommendable: NotRequired[bool | None]
    price: NotRequired[Annotated[float, Field(ge=0, le=limits.MAX_PRICE, allow_inf_nan=False)] | None]
    attributes: NotRequired[dict[str, Any] | None]
    group: NotRequired[_IdOrEmpty | None]
    replaced_by: NotRequired[_IdOrEmpty | None]
    boost: NotRequired[Annotated[float, Field(ge=0, le=limits.MAX_BOOST, allow_inf_nan=False)] | None]
    unavailable_at: NotRequired[_Locations | None]
    clear: NotRequired[Annotated[list[_Fact], Field(max_length=len(EMPTY), fail_fast=True)] | None]


def _not_set_and_cleared(change: ItemChange) -> ItemChange:
    if both := [name for name in change.get("clear") or () if change.get(name) is not None]:
        raise ValueError(f"Either set {both[0]} or clear it")
    return change


class ItemBatch(Body):
    model_config = example({"items": [{"item_id": "milk", "name": "Whole milk", "category": "Dairy", "price": 1.2}]})

    items: list[Annotated[ItemChange, BeforeValidator(few_fields), AfterValidator(_not_set_and_cleared)]] = Field(
        min_length=1, max_length=limits.MAX_BATCH_ITEMS, fail_fast=True
    )

    def changes(self) -> list[ItemFacts]:
        given = [{**item, **{name: EMPTY[name] for name in item.get("clear") or ()}} for item in self.items]
        return msgspec.convert(given, list[ItemFacts])


class ItemSearch(BaseModel):
    q: Text = Field("", description="Words that the name, category or id must hold, in any letter case.")
    limit: PageSize = 20
