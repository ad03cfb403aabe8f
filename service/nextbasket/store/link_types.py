"""Links tie a platform's ids to ours, and remember enough of its deliveries to tell a late one from news.

Only `Person` holds a customer's id. Every other link names them by its key, a digest, so that deleting it leaves no
id behind. Times are the platform's unless they say otherwise.
"""

from hashlib import blake2b
from typing import TypeVar

from msgspec import Struct

from nextbasket.platforms.events import Family, OrderState, Refund


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()


class _Link(Struct, frozen=True, omit_defaults=True, tag_field="is"):
    """Every field has a default, and a link with nothing but defaults is not stored."""


class Person(_Link, frozen=True, tag="person"):
    """Under the digest of a user's id."""

    user_id: str | None = None
    customers: tuple[str, ...] = ()  # the keys of the `CustomerLink`s that may name this person


class CustomerLink(_Link, frozen=True, tag="customer"):
    """Under the digest of a customer's alias."""

    owner: str | None = None  # the person whom the alias stands for
    account: str | None = None  # the person whom the platform last gave as the customer's own email
    account_us: int = 0
    unmerged: dict[str, int] = {}  # other persons whom the customer was seen as, and when
    merged: tuple[str, ...] = ()  # those who have since been merged into the owner
    merged_into: str | None = None  # the key of the customer who was kept
    forgotten_us: int | None = None  # by our clock
    returned: bool = False  # has ordered again since

    @property
    def is_gone(self) -> bool:
        return self.forgotten_us is not None and not self.returned


class Trash(Struct, frozen=True, omit_defaults=True):
    """A deletion has no time of its own, so its times are those of arrival."""

    since_us: int | None = None  # None: not deleted
    final: bool = False
    deletions: tuple[str, ...] = ()  # the ids of the latest deliveries that deleted it
    restored: tuple[int, str] | None = None  # the last restoration's time on the platform, and its delivery's id
    early_us: int | None = None  # when a restoration came that found nothing to restore


class Exported(Struct, frozen=True):
    at_us: int  # the export was made no earlier than this
    quantities: dict[str, float]


class OrderLink(_Link, frozen=True, tag="order"):
    """Under an order's alias. Its basket follows from this alone."""

    basket_id: str | None = None
    owner: str | None = None  # None with a `state`: the customer was forgotten
    former_owners: tuple[str, ...] = ()
    state: OrderState | None = None  # None until a delivery has concerned the order
    deliveries: tuple[str, ...] = ()  # digests of the states that share the second of `state`
    contents: tuple[str, ...] = ()  # digests of what it has held, to know an old export by
    refunds: tuple[Refund, ...] = ()
    trash: Trash = Trash()
    exported: Exported | None = None
    cancelled_us: int | None = None  # when an import cancelled it, by our clock
    version: int = 0  # rises with every change, and is the basket's `updated_us`


class OrderName(_Link, frozen=True, tag="name"):
    """Under a basket id."""

    aliases: tuple[str, ...] = ()  # a shop can give two orders one name
    # Of an order that was imported before any delivery:
    owner: str | None = None
    exported_us: int = 0
    cancelled_us: int | None = None


class Numbering(_Link, frozen=True, tag="numbering"):
    """Under a platform's name."""

    renumbered: bool = False  # an order's number has differed from its id


class Level(Struct, frozen=True, array_like=True):
    units: float | None  # None: the stock sets no limit
    updated_us: int


class ProductLink(_Link, frozen=True, tag="product"):
    """Under the alias of a product or a variant. A simple WooCommerce product is both."""

    updated_us: int = 0
    version: int = 0  # rises with every change, and is the time of the item's facts
    trash: Trash = Trash()
    # Of a product:
    family: Family | None = None
    variants: dict[str, int] = {}  # aliases, and when each was first seen
    # Of a variant:
    item_id: str | None = None
    former_item_id: str | None = None
    on_sale: bool | None = None
    stock: Level | None = None
    levels: dict[str, Level] = {}  # by location
    tracked: bool | None = None
    product_version: int = 0  # of the product, when `withdrawn` was taken from it
    withdrawn: bool = False


class InventoryLink(_Link, frozen=True, tag="inventory"):
    """Under an inventory item's alias."""

    variant_alias: str | None = None


class SharedSku(_Link, frozen=True, tag="sku"):
    """Under an item's id. A product's copy, or its archived forerunner, may have its SKU too."""

    variant_aliases: tuple[str, ...] = ()  # all that have had it


class CatalogueExport(_Link, frozen=True, tag="catalogue"):
    """Under the digest of an imported catalogue, so that it does not pass for news when it is imported again."""

    exported_us: int = 0


Link = (
    Person
    | CustomerLink
    | OrderLink
    | OrderName
    | Numbering
    | ProductLink
    | InventoryLink
    | SharedSku
    | CatalogueExport
)
AnyLink = TypeVar("AnyLink", bound=Link)
