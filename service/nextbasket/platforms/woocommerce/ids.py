"""What WooCommerce's items and groups are called here, in exports and webhooks alike."""

import html

ERASED_EMAIL = "deleted@site.invalid"  # on every order whose personal data was erased


def item_id(sku: str | None, name: str | None) -> str | None:
    """WordPress stores the & of a name as `&amp;`, and only some of its outputs undo that."""
    return (sku or "").strip() or html.unescape(name or "").strip() or None


def group_id(parent_id: int | str) -> str:
    """By the parent's number, since a variation's webhook lacks its parent's SKU."""
    return f"id:{parent_id}"
