"""Where a customer's last baskets were bought, for the few locations that they visited last.

Each location is one whole number, small enough for a double: a hash of its id, and below that a bit for each of the
last `PATTERN_BASKETS` baskets, in the order of a row's `pattern`. Zero is no location.
"""

from zlib import crc32

from nextbasket.customers.statistics import PATTERN_BASKETS, Habits

FIELDS = ("location_1", "location_2", "location_3")  # of `Habits`, latest first
_PATTERN = 2**PATTERN_BASKETS - 1
_HASH = 2**20 - 1


def after_basket(habits: Habits, location: str | None) -> dict[str, float]:
    """The `FIELDS` that one more basket changes."""
    if location is None and not habits.location_1:
        return {}
    packed = [int(getattr(habits, name)) for name in FIELDS]
    patterns = {each >> PATTERN_BASKETS: each << 1 & _PATTERN for each in packed if each}
    if location is not None:
        code = _hash_of(location)
        patterns = {code: patterns.pop(code, 0) | 1} | patterns
    kept = [code << PATTERN_BASKETS | pattern for code, pattern in patterns.items() if pattern]
    return dict(zip(FIELDS, [*kept, 0, 0, 0], strict=False))


def pattern_at(packed: list[float], location: str) -> int:
    """From the values of the `FIELDS`. Bit n: the basket n before the last was bought there."""
    code = _hash_of(location)
    return sum(int(each) & _PATTERN for each in packed if int(each) >> PATTERN_BASKETS == code)


def _hash_of(location: str) -> int:
    return crc32(location.encode()) & _HASH
