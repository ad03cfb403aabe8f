"""Customers' ids. They are opaque text, apart from the letter case of an email address."""

import re

_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+(?:\.[^@\s.]+)+")


def normalize_user_id(user_id: str) -> str:
    """An email address in lower case, and any other id as it is. Every id that enters the service passes here."""
    return user_id.lower() if "@" in user_id and _EMAIL.fullmatch(user_id) else user_id
