"""What a webhook delivery says, in terms that are the same for every platform. Times are the platform's."""

from typing import Literal

from msgspec import Struct

from nextbasket.platforms.statuses import Meaning
from nextbasket.shop.item import ItemFacts

IgnoredReason = Literal[
    "ping",
    "unknown_topic",
    "unreadable",
    "test_order",
    "no_customer",
    "unknown_status",
    "failed_merge",
    "unknown_item",
    "forgotten_customer",
    "outdated",
]
Role = Literal["account", "order", "contact"]


class IgnoredError(Exception):
    """The delivery is answered with 200, and changes nothing."""

    def __init__(self, reason: IgnoredReason, detail: str = "a field is missing or out of range") -> None:
        """`detail` is for the log of an unreadable body, and holds none of its values."""
        super().__init__(reason)
        self.reason, self.detail = reason, detail


class Line(Struct, frozen=True, array_like=True):
    line_id: int
    item_id: str
    ordered: float
    quantity: float  # what refunds and edits have left of it
    price: float | None


class Refund(Struct, frozen=True, array_like=True):
    refund_id: int
    created_us: int
    lines: tuple[Line, ...]  # a line's `quantity` is what was refunded


class OrderState(Struct, frozen=True, omit_defaults=True):
    """An order at one moment, without anything that names its customer."""

    created_us: int
    updated_us: int
    meaning: Meaning
    lines: tuple[Line, ...]
    refund_ids: tuple[int, ...] = ()
    gross: bool = False  # the platform leaves refunded units in `lines`
    location: str | None = None


class Sighting(Struct, frozen=True):
    """A platform's customer, seen under one of our ids.

    As `account` it is the customer's own id, and takes over their earlier ones. As `order` it is one that they used.
    As `contact` it may be someone else's.
    """

    alias: str
    user_id: str
    at_us: int
    role: Role


class SoldVariant(Struct, frozen=True):
    alias: str
    product_alias: str
    item_id: str
    name: str | None
    untracked: bool = False  # the shop does not count its stock


class OrderChanged(Struct, frozen=True):
    alias: str
    basket_id: str
    user_id: str
    state: OrderState
    customer: Sighting | None = None
    refunds: tuple[Refund, ...] = ()
    variants: tuple[SoldVariant, ...] = ()
    restored_by: str | None = None  # the delivery's id, if it takes the order out of the trash


class OrderRefunded(Struct, frozen=True):
    alias: str
    refund: Refund


class Deletion(Struct, frozen=True):
    alias: str
    trashed_by: str | None = None  # the delivery's id, if the record only goes to the trash


class OrderDeleted(Deletion, frozen=True):
    pass


class ProductDeleted(Deletion, frozen=True):
    pass


class Variant(Struct, frozen=True):
    alias: str
    item_id: str | None  # None where the delivery has neither a SKU nor a name
    facts: ItemFacts  # all but its id and availability
    on_sale: bool
    units: float | None = None  # in stock; None where the stock sets no limit
    tracked: bool | None = None  # whether the shop counts its stock; None where the delivery does not say
    inventory_alias: str | None = None


class Family(Struct, frozen=True, array_like=True):
    """What a product says of all its variants."""

    on_sale: bool
    variant_aliases: tuple[str, ...]
    group: str
    categories: tuple[str, ...]


class ProductChanged(Struct, frozen=True):
    alias: str
    updated_us: int
    variants: tuple[Variant, ...] = ()  # those that the delivery describes
    family: Family | None = None
    restored_by: str | None = None


class StockChanged(Struct, frozen=True):
    alias: str  # a variant's, or its inventory item's
    updated_us: int
    units: float | None = None
    location: str | None = None  # None: `units` is the sum of all locations
    tracked: bool | None = None
    item_id: str | None = None


class CustomersMerged(Struct, frozen=True):
    kept_alias: str
    deleted_alias: str


class CustomerDeleted(Struct, frozen=True):
    alias: str | None
    user_id: str | None = None
    order_aliases: tuple[str, ...] = ()
    may_be_merge: bool = False  # the platform also sends this for a customer whom it merges into another


Event = (
    OrderChanged
    | OrderRefunded
    | OrderDeleted
    | ProductChanged
    | ProductDeleted
    | StockChanged
    | Sighting
    | CustomersMerged
    | CustomerDeleted
)
