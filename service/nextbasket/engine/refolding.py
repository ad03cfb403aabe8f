"""Folds a long history again while its user goes on ordering.

The slow part is the prefix: every basket but the last few. Writes that change the prefix renew the first half of the
user's revision, and others keep it. While that half stays, the folded prefix holds, and a commit needs only the rest.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from nextbasket.customers.baskets import Basket, SortKey
from nextbasket.customers.rewinding import undoable
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.draft import Draft
from nextbasket.engine.folding import fold, fold_and_count
from nextbasket.shop.counts import Counts
from nextbasket.store.records import by_order


class Prefix(NamedTuple):
    end: SortKey  # of its last basket before the edit
    premise: object  # what it was made from
    old: Statistics  # at its end, before the edit
    new: Statistics  # the same, after the edit
    counts: Counts  # the edit's change to them, so far

    def suits(self, draft: Draft) -> bool:
        return self.premise == _premise(draft, self.end)


async def fold_prefix(draft: Draft) -> Prefix | None:
    """Takes the draft of a whole record. None where the user has no basket."""
    if not (old := draft.record.history()):
        return None
    del old[undoable(len(old)).start - 1 :]
    end, new = old[-1].order, draft.history()
    del new[bisect_right(new, end, key=by_order) :]
    same = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1], zip(old, new, strict=False)))
    start = await fold(old[:same]) if same else NO_STATISTICS
    counts: Counts = {}
    old_statistics = await fold_and_count(start, old[same:], counts, removed=True)
    new_statistics = await fold_and_count(start, new[same:], counts)
    return Prefix(end, _premise(draft, end), old_statistics, new_statistics, counts)


def _premise(draft: Draft, end: SortKey) -> object:
    """The stored prefix, and what the edit does to it."""

    def within(baskets: Iterable[Basket]) -> list[Basket]:
        return [basket for basket in baskets if basket.order <= end]

    return draft.record.prefix_revision, draft.erased, within(draft.removed()), within(draft.added())
