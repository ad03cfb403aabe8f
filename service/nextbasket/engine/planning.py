"""Finds the least of a history that an edit has to fold again."""

from collections.abc import Sequence
from typing import NamedTuple

from nextbasket.customers.baskets import Basket
from nextbasket.customers.pages import ALL_PAGES, is_paged, pages_of
from nextbasket.customers.profile import unpack
from nextbasket.customers.rewinding import LONG_HISTORY
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.draft import Draft
from nextbasket.engine.folding import for_rewinding, statistics_before
from nextbasket.engine.refolding import Prefix
from nextbasket.store.reads import Wanted
from nextbasket.store.records import Record, Update


class Plan(NamedTuple):
    """An update that still lacks its counts and its profile."""

    update: Update
    start: Statistics = NO_STATISTICS  # of the part of the history that stays
    old: Sequence[Basket] = ()  # the baskets that followed it
    new: Sequence[Basket] = ()  # those that follow it from now on
    prefix: Prefix | None = None  # in place of `start`, where that part changes too


def plan_for(draft: Draft, read: Wanted, prefix: Prefix | None = None) -> Plan | Wanted | None:
    """Or what to read instead, where the record holds too little. None where a prefix must be folded first."""
    record, added, removed = draft.record, draft.added(), draft.removed()
    update = draft.update()
    if not added and not removed and not (draft.erased and record.profile):
        return Plan(update)
    if prefix and prefix.suits(draft):
        update.changes_prefix = True
        old, new = (_after(prefix, baskets) for baskets in (record.history(), draft.history()))
        return Plan(update, old=old, new=new, prefix=prefix)
    stored = unpack(*record.profile) if record.profile else NO_STATISTICS
    if stored and not draft.erased and not removed and stored.precedes(added[0].timestamp_us):
        update.pages = _pages_changed(record, added)
        if len(record.pages) < len(ALL_PAGES) and not set(update.pages).issubset(record.pages):
            return read._replace(pages={*update.pages, *record.pages})
        return Plan(update, stored, new=added)
    if stored and stored.habits.baskets > LONG_HISTORY:
        return None if draft.erased else _rewound(draft, read)
    if not record.whole:
        return read._replace(basket_ids=None)
    if len(old := record.history()) > LONG_HISTORY:
        return None
    update.changes_prefix = True
    return Plan(update, old=old, new=draft.history())


def _rewound(draft: Draft, read: Wanted) -> Plan | Wanted | None:
    record, since = draft.record, min(basket.order for basket in (*draft.added(), *draft.removed()))
    if not record.whole and (read.since is None or since < read.since or read.pages != ALL_PAGES):
        return for_rewinding(read, since)
    if (start := statistics_before(record, since)) is None:
        return None
    old, new = ([basket for basket in each if basket.order >= since] for each in (record.history(), draft.history()))
    update = draft.update()
    update.pages = _pages_changed(record, [*old, *new])
    return Plan(update, start, old, new)


def _after(prefix: Prefix, baskets: list[Basket]) -> list[Basket]:
    return [basket for basket in baskets if basket.order > prefix.end]


def _pages_changed(record: Record, baskets: Sequence[Basket]) -> Sequence[int]:
    """All of them for a user who has none yet, in case these baskets make them need pages."""
    if record.profile and is_paged(record.profile.head):
        return sorted(pages_of(item_id for basket in baskets for item_id in basket.items))
    return ALL_PAGES
