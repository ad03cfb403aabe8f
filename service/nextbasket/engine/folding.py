"""Statistics from a stored profile or from baskets."""

import asyncio
from collections.abc import Sequence

from nextbasket.customers.baskets import Basket
from nextbasket.customers.fold import Step, advance_all
from nextbasket.customers.profile import unpack
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.store.records import Record

_LONG = 200  # baskets, about 10 ms


async def fold_all(steps: Sequence[Step]) -> list[Statistics]:
    """A long history folds in a thread, so that other requests go on."""
    if any(len(baskets) > _LONG for _, baskets in steps):
        return await asyncio.to_thread(advance_all, steps)
    return advance_all(steps)


async def fold(baskets: Sequence[Basket]) -> Statistics:
    return (await fold_all([(NO_STATISTICS, baskets)]))[0]


async def statistics_of(record: Record) -> Statistics | None:
    """None where the profile is of another format, and the record lacks the history to fold again."""
    if record.profile is None:
        return NO_STATISTICS
    return unpack(*record.profile) or (await fold(record.history()) if record.whole else None)
