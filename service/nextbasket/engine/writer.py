"""The one way in which users change: read, edit a draft, fold, and commit unless someone else was quicker."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from nextbasket.customers.baskets import Basket
from nextbasket.customers.pages import ALL_PAGES, pages_of
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.draft import Draft
from nextbasket.engine.folding import fold_all, statistics_of
from nextbasket.engine.live_model import Profiler
from nextbasket.engine.live_shop import LiveShop
from nextbasket.shop.counting import counts_change
from nextbasket.store.errors import StoreUnavailableError
from nextbasket.store.keys import shard_of
from nextbasket.store.records import Update, by_order
from nextbasket.store.store import Store
from nextbasket.store.users import Wanted

Result = TypeVar("Result")
_ATTEMPTS = 60
_USERS_A_TURN = 32


class _Plan(NamedTuple):
    """An update that still lacks its counts and its profile."""

    update: Update
    start: Statistics = NO_STATISTICS  # of the part of the history that stays
    old: Sequence[Basket] = ()  # the baskets that followed it
    new: Sequence[Basket] = ()  # those that follow it from now on


class Writer:
    def __init__(self, store: Store, profiler: Profiler, live_shop: LiveShop) -> None:
        self.users, self._profiler, self._live_shop = store.users, profiler, live_shop
        self._latest_edits: dict[str, asyncio.Event] = {}  # by user, set when that edit has ended

    async def edit(self, reads: Sequence[Wanted], change: Callable[[Draft], Result]) -> dict[str, Result]:
        """Takes, by user, the ids of the baskets that `change` looks at, or None for all. It may run many times.

        One worker's edits of a user wait their turn, since a race would reorder baskets and cost a refold.
        """
        wanted = [each.user_id for each in reads]
        earlier = {self._latest_edits[user_id] for user_id in wanted if user_id in self._latest_edits}
        self._latest_edits |= dict.fromkeys(wanted, ended := asyncio.Event())
        try:
            for edit in earlier:
                await edit.wait()
            return await self._edit_until_landed(list(reads), change)
        finally:
            ended.set()
            for user_id in wanted:
                if self._latest_edits.get(user_id) is ended:
                    del self._latest_edits[user_id]

    async def edit_one(
        self, user_id: str, basket_ids: Collection[str] | None, change: Callable[[Draft], Result]
    ) -> Result:
        return (await self.edit([Wanted(user_id, basket_ids)], change))[user_id]

    async def land(self, draft: Draft) -> bool:
        """One try, for the draft of a whole record."""
        plan = await _plan(draft, Wanted(draft.record.user_id, None))
        return not isinstance(plan, Wanted) and not await self._commit([plan], together=False)

    async def _edit_until_landed(self, left: list[Wanted], change: Callable[[Draft], Result]) -> dict[str, Result]:
        results: dict[str, Result] = {}
        attempt = 0
        while left:
            ready, partly_read, unchanged = [], [], []
            for number, record in enumerate(await self.users.read(left), 1):
                results[record.user_id] = change(draft := Draft(record))
                if draft.is_edited:
                    if isinstance(plan := await _plan(draft, left[number - 1]), Wanted):
                        partly_read.append(plan)
                    else:
                        ready.append(plan)
                else:
                    unchanged.append(record.user_id)
                if number % _USERS_A_TURN == 0:
                    await asyncio.sleep(0)
            await self.users.confirm(unchanged)
            # After a lost race users go one by one, so that a busy one cannot starve the others of its shard.
            lost = await self._commit(ready, together=not attempt) if ready else set()
            left = [wanted for wanted in left if wanted.user_id in lost] + partly_read
            if lost:
                await back_off(attempt := attempt + 1)
        return results

    async def _complete(self, plans: Sequence[_Plan]) -> None:
        profiled: list[tuple[Update, Statistics]] = []
        folded = await fold_all([(plan.start, plan.new) for plan in plans])
        for number, (plan, after) in enumerate(zip(plans, folded, strict=True), 1):
            if plan.old or plan.new:
                plan.update.counts = counts_change(plan.start, plan.old, plan.new)
                plan.update.drop_profile = not after.habits.baskets
            if after.habits.baskets:
                profiled.append((plan.update, after))
            if number % _USERS_A_TURN == 0:
                await asyncio.sleep(0)
        profiles = await self._profiler([after for _, after in profiled])
        for (update, after), profile in zip(profiled, profiles, strict=True):
            update.profile, update.last_us = profile, int(after.habits.last_us)

    async def _commit(self, plans: Sequence[_Plan], together: bool) -> set[str]:
        """Returns the users whose update did not land."""
        await self._complete(plans)
        groups: defaultdict[int, list[Update]] = defaultdict(list)
        for number, plan in enumerate(plans):
            groups[shard_of(plan.update.record.user_id).number if together else number].append(plan.update)
        lost: set[str] = set()
        for group, landed in zip(groups.values(), await self.users.commit(list(groups.values())), strict=True):
            if landed:
                self._live_shop.wrote(shard_of(group[0].record.user_id).number)
            else:
                lost.update(update.record.user_id for update in group)
        return lost


async def _plan(draft: Draft, read: Wanted) -> _Plan | Wanted:
    """Or what to read instead, where the record holds too little."""
    record = draft.record
    update = Update(
        record, draft.changed, muted=draft.muted, merges=draft.merges, erase=draft.erased, departure=draft.departure
    )
    added = sorted((entry for entry in draft.changed.values() if isinstance(entry, Basket)), key=by_order)
    replaced = map(record.entries.get, record.entries if draft.erased else draft.changed)
    removed = [entry for entry in replaced if isinstance(entry, Basket)]
    if not added and not removed:
        return _Plan(update)
    if (before := await statistics_of(record)) is None:
        return read._replace(basket_ids=None)
    if draft.erased:
        return _Plan(update, old=record.history())
    if not removed and before.precedes(added[0].timestamp_us):
        if len(record.pages) < len(ALL_PAGES):
            pages = pages_of(item_id for basket in added for item_id in basket.items)
            if not pages.issubset(record.pages):
                return read._replace(pages=pages.union(record.pages))
        return _Plan(update, before, new=added)
    if not record.whole:
        return read._replace(basket_ids=None)
    kept = (entry for entry in (record.entries | draft.changed).values() if isinstance(entry, Basket))
    return _Plan(update, old=record.history(), new=sorted(kept, key=by_order))


async def back_off(attempt: int) -> None:
    if attempt >= _ATTEMPTS:
        raise StoreUnavailableError("Too many writes for one user are under way at once.")
    await asyncio.sleep(random.uniform(0, 0.002 * attempt))
