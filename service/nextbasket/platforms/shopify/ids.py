"""What Shopify's customers and items are called here. Exports hold no numeric ids, so webhooks use these too."""

from collections.abc import Iterable

from nextbasket.customers.ids import normalize_user_id
from nextbasket.platforms.phones import phone_id

_NO_OPTIONS = "Default Title"


def customer_id(email: str | None, phone: str | None) -> str | None:
    """The order's email or, for a sale at the till, its phone number."""
    return normalize_user_id((email or "").strip()) or phone_id(phone or "")


def item_id(sku: str | None, name: str | None) -> str | None:
    """`name` is the line's name, which `variant_name` makes from a product."""
    return (sku or "").strip() or (name or "").strip() or None


def variant_name(title: str, options: Iterable[str | None]) -> str:
    """As an order's line has it: `Mug - Red / Large`."""
    chosen = " / ".join(value for value in options if value and value != _NO_OPTIONS)
    return f"{title} - {chosen}" if chosen else title


def product_url(handle: str) -> str:
    """Relative to the shop, since no export names its domain."""
    return f"/products/{handle}"
