"""A phone number as the id of a customer who left no email address."""

import re

_FEWEST_DIGITS = 6


def phone_id(phone: str) -> str | None:
    """The digits, and any `+` before them. None for what a cashier types to get past the field, such as 0000000."""
    digits = re.sub(r"[^0-9]", "", phone)
    if len(digits) < _FEWEST_DIGITS or len(set(digits)) == 1:
        return None
    return f"+{digits}" if phone.lstrip("' (").startswith("+") else digits
