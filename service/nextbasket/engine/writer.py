"""The one way in which users change: read, edit a draft, fold, and commit unless someone else was quicker."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from nextbasket.core.baskets import Basket
from nextbasket.core.counts import counts_change
from nextbasket.core.pages import ALL_PAGES, pages_of
from nextbasket.core.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.folding import fold, statistics_of
from nextbasket.engine.live_model import Profiler
from nextbasket.engine.live_shop import LiveShop
from nextbasket.store.errors import StoreUnavailableError
from nextbasket.store.keys import shard_of
from nextbasket.store.records import Merges, Record, Update, by_order
from nextbasket.store.store import Store
from nextbasket.store.users import Wanted

Result = TypeVar("Result")
_Folded = tuple[Update, Statistics | None]  # with the statistics of the profile that it still needs
_ATTEMPTS = 60
_USERS_A_TURN = 16


class Draft:
    """A user as they are to be. What an edit leaves as it was is not written."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.changed: dict[str, Basket] = {}
        self.muted: tuple[str, ...] | None = None
        self.merges: Merges | None = None
        self.erased = False  # needs a whole record

    def get(self, basket_id: str) -> Basket | None:
        """A cancelled basket has no items."""
        return self.changed.get(basket_id) or self.record.baskets.get(basket_id)

    def put(self, basket: Basket) -> None:
        if basket != self.get(basket.basket_id):
            self.changed[basket.basket_id] = basket

    def cancel(self, basket_id: str) -> bool:
        """Returns whether there was a basket to remove."""
        old = self.get(basket_id)
        self.put(Basket(basket_id, old.timestamp_us if old else 0, {}))
        return bool(old and old.items)


class Writer:
    def __init__(self, store: Store, profiler: Profiler, live_shop: LiveShop) -> None:
        self.users, self._profiler, self._live_shop = store.users, profiler, live_shop
        self._latest_edits: dict[str, asyncio.Event] = {}  # by user, set when that edit has ended

    async def edit(
        self, wanted: Mapping[str, Collection[str] | None], change: Callable[[Draft], Result]
    ) -> dict[str, Result]:
        """Takes, by user, the ids of the baskets that `change` looks at, or None for all. It may run many times.

        One worker's edits of a user wait their turn, since a race would reorder baskets and cost a refold.
        """
        earlier = {self._latest_edits[user_id] for user_id in wanted if user_id in self._latest_edits}
        self._latest_edits |= dict.fromkeys(wanted, ended := asyncio.Event())
        try:
            for edit in earlier:
                await edit.wait()
            return await self._edit_until_landed([Wanted(*each) for each in wanted.items()], change)
        finally:
            ended.set()
            for user_id in wanted:
                if self._latest_edits.get(user_id) is ended:
                    del self._latest_edits[user_id]

    async def edit_one(
        self, user_id: str, basket_ids: Collection[str] | None, change: Callable[[Draft], Result]
    ) -> Result:
        return (await self.edit({user_id: basket_ids}, change))[user_id]

    async def land(self, draft: Draft) -> bool:
        """One try, for the draft of a whole record."""
        folded = await _fold(draft, Wanted(draft.record.user_id, None))
        return not isinstance(folded, Wanted) and not await self._commit([folded], together=False)

    async def _edit_until_landed(self, left: list[Wanted], change: Callable[[Draft], Result]) -> dict[str, Result]:
        results: dict[str, Result] = {}
        attempt = 0
        while left:
            ready, partly_read = [], []
            for number, record in enumerate(await self.users.read(left), 1):
                results[record.user_id] = change(draft := Draft(record))
                if draft.changed or draft.erased or draft.muted is not None or draft.merges is not None:
                    if isinstance(folded := await _fold(draft, left[number - 1]), Wanted):
                        partly_read.append(folded)
                    else:
                        ready.append(folded)
                if number % _USERS_A_TURN == 0:
                    await asyncio.sleep(0)
            # After a lost race users go one by one, so that a busy one cannot starve the others of its shard.
            lost = await self._commit(ready, together=not attempt) if ready else set()
            left = [wanted for wanted in left if wanted.user_id in lost] + partly_read
            if lost:
                await back_off(attempt := attempt + 1)
        return results

    async def _commit(self, ready: Sequence[_Folded], together: bool) -> set[str]:
        """Returns the users whose update did not land."""
        profiles = iter(await self._profiler([statistics for _, statistics in ready if statistics]))
        groups: defaultdict[int, list[Update]] = defaultdict(list)
        for number, (update, statistics) in enumerate(ready):
            if statistics:
                update.profile, update.last_us = next(profiles), int(statistics.habits.last_us)
            groups[shard_of(update.record.user_id).number if together else number].append(update)
        lost: set[str] = set()
        for group, landed in zip(groups.values(), await self.users.commit(list(groups.values())), strict=True):
            if landed:
                self._live_shop.wrote(shard_of(group[0].record.user_id).number)
            else:
                lost.update(update.record.user_id for update in group)
        return lost


async def _fold(draft: Draft, read: Wanted) -> _Folded | Wanted:
    """Or what to read instead, where the record holds too little."""
    record = draft.record
    update = Update(record, draft.changed, muted=draft.muted, merges=draft.merges, erase=draft.erased)
    added = sorted((basket for basket in draft.changed.values() if basket.items), key=by_order)
    replaced = map(record.baskets.get, record.baskets if draft.erased else draft.changed)
    removed = [basket for basket in replaced if basket and basket.items]
    if not added and not removed:
        return update, None
    if (before := await statistics_of(record)) is None:
        return Wanted(record.user_id, None)
    if draft.erased:
        after = NO_STATISTICS
    elif not removed and before.precedes(added[0].timestamp_us):
        if len(record.pages) < len(ALL_PAGES):
            pages = pages_of(item_id for basket in added for item_id in basket.items)
            if not pages.issubset(record.pages):
                return read._replace(pages=pages.union(record.pages))
        after = await fold(added, before)
    elif record.whole:
        kept = (basket for basket in (record.baskets | draft.changed).values() if basket.items)
        after = await fold(sorted(kept, key=by_order))
    else:
        return Wanted(record.user_id, None)
    update.counts, update.drop_profile = counts_change(before, after, added, removed), not after.habits.baskets
    return update, None if update.drop_profile else after


async def back_off(attempt: int) -> None:
    if attempt >= _ATTEMPTS:
        raise StoreUnavailableError("Too many writes for one user are under way at once.")
    await asyncio.sleep(random.uniform(0, 0.002 * attempt))
