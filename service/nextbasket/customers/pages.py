"""Keeps a write's cost level for a user who has bought very many different items.

Such a user's stored tail holds only the rows that a write always needs. All of their rows also lie in pages, by key,
so that a write reads and rewrites just the pages of its basket's items, and a row can leave the head with no write.
"""

from collections.abc import Collection, Iterable

import numpy as np

from nextbasket.arrays import Mask, Records
from nextbasket.customers.profile import HEAD_ROWS, Profile, habits_of, head_rows, strongest
from nextbasket.customers.statistics import PATTERN_BASKETS, ROW, Habits, Statistics, item_keys

PAGED_ITEMS = 1_024  # a user with more has pages
ALL_PAGES = range(256)
_PAGE_SHIFT = 56


def is_paged(head: bytes) -> bool:
    habits = habits_of(head)
    return habits is not None and _has_pages(habits)


def may_have_pages(head: bytes) -> bool:
    """A profile of another format does not tell."""
    habits = habits_of(head)
    return habits is None or _has_pages(habits)


def pages_of(item_ids: Iterable[str]) -> set[int]:
    return set((item_keys(item_ids) >> _PAGE_SHIFT).tolist())


def at_hand(statistics: Statistics) -> Statistics:
    """The rows that a write has without any page. A model's encoding may depend on no others."""
    habits, rows = statistics.habits, statistics.rows
    if not _has_pages(habits):
        return statistics
    return Statistics(habits, rows.compress(_recent(rows, habits) | strongest(rows, HEAD_ROWS)))


def paginate(profile: Profile, numbers: Collection[int]) -> tuple[bytes, dict[int, bytes]]:
    """The tail to store, and these pages, of which the profile must hold every row."""
    habits = habits_of(profile.head)
    if habits is None or not _has_pages(habits):
        return profile.tail, {}
    tail, rows = np.frombuffer(profile.tail, ROW), _distinct(head_rows(profile.head), profile.tail)
    starts = (rows["key"] >> _PAGE_SHIFT).searchsorted(np.arange(len(ALL_PAGES) + 1, dtype=np.uint64)).tolist()
    pages = {number: rows[starts[number] : starts[number + 1]].tobytes() for number in numbers}
    return tail.compress(_recent(tail, habits)).tobytes(), pages


def with_pages(profile: Profile, pages: Iterable[bytes]) -> Profile:
    """A stored profile, with these pages' rows in its tail."""
    head = head_rows(profile.head)
    rows = _distinct(head, profile.tail, *pages)
    in_tail = np.ones(len(rows), bool)
    in_tail[rows["key"].searchsorted(head["key"])] = False
    return Profile(profile.head, rows.compress(in_tail).tobytes())


def _has_pages(habits: Habits) -> bool:
    return habits.items > PAGED_ITEMS


def _recent(rows: Records, habits: Habits) -> Mask:
    recent: Mask = rows["last_basket"] > habits.baskets - PATTERN_BASKETS
    return recent


def _distinct(head: Records, *others: bytes) -> Records:
    """One row for each key, in their order."""
    rows = np.frombuffer(b"".join((head.tobytes(), *others)), ROW)
    return rows.take(np.unique(rows["key"], return_index=True)[1])
