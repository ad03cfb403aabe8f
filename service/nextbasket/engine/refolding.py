"""Folds a long history again while its user goes on ordering.

The slow part is the prefix: every basket but the last few. Writes that change the prefix renew the first half of the
user's revision, and others keep it. While that half stays, the folded prefix holds, and a commit needs only the rest.
"""

import asyncio
from bisect import bisect_right
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from nextbasket.customers.baskets import Basket, SortKey
from nextbasket.customers.rewinding import undoable
from nextbasket.customers.statistics import Statistics
from nextbasket.engine.draft import Draft
from nextbasket.engine.folding import count_change, fold, statistics_before
from nextbasket.shop.counts import Counts
from nextbasket.store.records import by_order


class Prefix(NamedTuple):
    end: SortKey  # of its last basket before the edit
    premise: object  # from `_premise`; the prefix is valid for as long as that gives the same
    old: Statistics  # at its end, before the edit
    new: Statistics  # the same, after the edit
    counts: Counts  # the edit's change to them, so far

    def suits(self, draft: Draft) -> bool:
        return self.premise == _premise(draft, self.end)


async def fold_prefix(draft: Draft) -> Prefix | None:
    """Takes the draft of a whole record. None where the user has no basket."""
    record = draft.record
    if not (old := record.history()):
        return None
    length = undoable(len(old)).start - 1
    rewound = statistics_before(record, old[length].order) if length < len(old) else None
    del old[length:]
    await asyncio.sleep(0)  # sorting a long history is a slice's work, and more
    end, new = old[-1].order, draft.history()
    del new[bisect_right(new, end, key=by_order) :]
    same = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1], zip(old, new, strict=False)))
    start = await fold(old[:same])
    return Prefix(
        end,
        _premise(draft, end),
        old=rewound or await fold(old[same:], start),
        new=await fold(new[same:], start),
        counts=await count_change((start, old[same:]), (start, new[same:])),
    )


def _premise(draft: Draft, end: SortKey) -> object:
    """The stored prefix, and what the edit does to it."""

    def within(baskets: Iterable[Basket]) -> list[Basket]:
        return [basket for basket in baskets if basket.order <= end]

    return draft.record.prefix_revision, draft.erased, within(draft.removed()), within(draft.added())
