"""Statistics from a stored profile or from baskets. Long work goes a slice at a time, so that other requests go on.

A thread would not do: the fold is mostly Python, and each request would wait for the interpreter again and again.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence

from nextbasket.customers.baskets import Basket
from nextbasket.customers.fold import advance
from nextbasket.customers.profile import unpack
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.shop.counting import counts_change
from nextbasket.shop.counts import Counts
from nextbasket.store.ledger import add_into
from nextbasket.store.records import Record

_SLICE_LINES = 2_000  # about 5 ms
_LINES_A_BASKET = 40  # what a basket costs apart from its lines
_PAUSE_SECONDS = 0.001  # unlike no time at all, enough for a request to take several steps


def slices_in(baskets: Sequence[Basket]) -> float:
    """How much work it is to fold them."""
    return sum(_LINES_A_BASKET + len(basket.items) for basket in baskets) / _SLICE_LINES


async def in_slices(baskets: Sequence[Basket]) -> AsyncIterator[Sequence[Basket]]:
    start = lines = 0
    for stop, basket in enumerate(baskets):
        if lines >= _SLICE_LINES:
            yield baskets[start:stop]
            await asyncio.sleep(_PAUSE_SECONDS)
            start, lines = stop, 0
        lines += _LINES_A_BASKET + len(basket.items)
    if baskets:
        yield baskets[start:]


async def fold(baskets: Sequence[Basket]) -> Statistics:
    statistics = NO_STATISTICS
    async for part in in_slices(baskets):
        statistics = advance(statistics, part)
    return statistics


async def fold_and_count(
    statistics: Statistics, baskets: Sequence[Basket], counts: Counts, *, removed: bool = False
) -> Statistics:
    """Also adds the baskets to `counts`, or takes them from it if they are `removed`."""
    async for part in in_slices(baskets):
        add_into(counts, counts_change(statistics, part, ()) if removed else counts_change(statistics, (), part))
        statistics = advance(statistics, part)
    return statistics


async def statistics_of(record: Record) -> Statistics | None:
    """None where the profile is of another format, and the record lacks the history to fold again."""
    if record.profile is None:
        return NO_STATISTICS
    return unpack(*record.profile) or (await fold(record.history()) if record.whole else None)
