"""Statistics from a stored profile or from baskets. Long work goes a slice at a time, so that other requests go on.

A thread would not do: the fold is mostly Python, and each request would wait for the interpreter again and again.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence

from nextbasket.customers.baskets import Basket, SortKey
from nextbasket.customers.fold import Step, advance
from nextbasket.customers.pages import ALL_PAGES
from nextbasket.customers.profile import unpack
from nextbasket.customers.rewinding import MAX_UNDO_RECORDS, rewind
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.shop.counting import BasketCounter
from nextbasket.shop.counts import Counts, without_zeros
from nextbasket.store.reads import Wanted
from nextbasket.store.records import Record

_SLICE_LINES = 2_000  # about 5 ms
_LINES_A_BASKET = 40  # what a basket costs apart from its lines
_PAUSE_SECONDS = 0.001  # between slices; sleep(0) would give a waiting request only one turn of the event loop


def slices_in(baskets: Sequence[Basket]) -> float:
    """The work of folding these baskets, in slices."""
    return sum(_LINES_A_BASKET + len(basket.items) for basket in baskets) / _SLICE_LINES


async def _slices(baskets: Sequence[Basket]) -> AsyncIterator[Sequence[Basket]]:
    start = lines = 0
    for stop, basket in enumerate(baskets):
        if lines >= _SLICE_LINES:
            yield baskets[start:stop]
            await asyncio.sleep(_PAUSE_SECONDS)
            start, lines = stop, 0
        lines += _LINES_A_BASKET + len(basket.items)
    if baskets:
        yield baskets[start:]


async def fold(baskets: Sequence[Basket], start: Statistics = NO_STATISTICS) -> Statistics:
    async for part in _slices(baskets):
        start = advance(start, part)
    return start


async def count_change(old: Step, new: Step) -> Counts:
    """`counts_change` for many baskets, where the old and the new ones may follow different starts."""
    counts: Counts = defaultdict(dict)
    for sign, (start, baskets) in ((-1, old), (1, new)):
        counter = BasketCounter(counts, start, baskets, sign)
        async for part in _slices(baskets):
            counter.count(part)
    return without_zeros(counts)


async def statistics_of(record: Record) -> Statistics | None:
    """None where the profile is of another format, and the record lacks the history to fold again."""
    if record.profile is None:
        return NO_STATISTICS
    return unpack(*record.profile) or (await fold(record.history()) if record.whole else None)


def for_rewinding(wanted: Wanted, since: SortKey) -> Wanted:
    """Reads one basket more than can be undone. If that one comes back, `since` is too early for a rewind."""
    return wanted._replace(since=since, most=MAX_UNDO_RECORDS + 1, pages=ALL_PAGES)


def statistics_before(record: Record, since: SortKey) -> Statistics | None:
    """From undo records, or None where they do not reach that far. The record is whole, or read `for_rewinding`."""
    if (stored := unpack(*record.profile) if record.profile else None) is None:
        return None
    count = int(stored.habits.baskets)
    later = sum(isinstance(entry, Basket) and entry.order >= since for entry in record.entries.values())
    return rewind(stored, [record.undo_records.get(number + 1) for number in range(count - later, count)])
