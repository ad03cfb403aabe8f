"""Statistics from a stored profile or from baskets."""

import asyncio
from collections.abc import Sequence

from nextbasket.core.baskets import Basket
from nextbasket.core.profile import unpack
from nextbasket.core.statistics import NO_STATISTICS, Statistics, advance
from nextbasket.store.records import Record

_LONG = 200  # baskets, about 10 ms


async def fold(baskets: Sequence[Basket], start: Statistics = NO_STATISTICS) -> Statistics:
    """A long history folds in a thread, so that other requests go on."""
    if len(baskets) > _LONG:
        return await asyncio.to_thread(advance, start, baskets)
    return advance(start, baskets) if baskets else start


async def statistics_of(record: Record) -> Statistics | None:
    """None where the profile is of another format, and the record lacks the history to fold again."""
    if record.profile is None:
        return NO_STATISTICS
    return unpack(*record.profile) or (await fold(record.history()) if record.whole else None)
