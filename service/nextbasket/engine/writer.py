"""The one way in which users change: read, edit a draft, fold, and commit unless someone else was quicker.

Users go in batches. One who would hold a batch up goes on alone: a busy one, or one whose history needs a long refold.
"""

import asyncio
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AsyncExitStack
from typing import TypeVar

from nextbasket.engine.completing import complete
from nextbasket.engine.draft import Draft
from nextbasket.engine.folding import slices_in
from nextbasket.engine.live_model import Profiler
from nextbasket.engine.live_shop import LiveShop
from nextbasket.engine.planning import Plan, plan_for
from nextbasket.engine.refolding import Prefix, fold_prefix
from nextbasket.engine.turns import Turns
from nextbasket.store.errors import StoreUnavailableError
from nextbasket.store.keys import shard_of
from nextbasket.store.priority import gives_way
from nextbasket.store.reads import Wanted
from nextbasket.store.store import Store

Result = TypeVar("Result")
_ATTEMPTS = 60
_LOSSES_BEFORE_PRIORITY = 2
_GIVE_WAY_SECONDS = 0.005
_BATCH_WAIT_SECONDS = 0.02  # for a user who is in the batch before
_BATCH_REFOLD_SLICES = 2
_USERS_A_GROUP = 1_000  # some hosts take only 3,999 words in a command, and each user has two keys
_USERS_A_YIELD = 32


class Writer:
    def __init__(self, store: Store, profiler: Profiler, live_shop: LiveShop) -> None:
        self.users, self._profiler, self._live_shop = store.users, profiler, live_shop
        self._edits, self._refolds = Turns(), Turns()  # so that this worker's writes to a user do not race

    async def edit(self, wanted: Sequence[Wanted], change: Callable[[Draft], Result]) -> dict[str, Result]:
        """Runs `change`, perhaps many times, on a draft of each user. Gives the results of the drafts that landed."""
        results, later = await self.begin(wanted, change)
        try:
            return results | dict(zip(later, await asyncio.gather(*later.values()), strict=True))
        finally:
            for task in later.values():
                task.cancel()

    async def edit_one(
        self, user_id: str, basket_ids: Collection[str] | None, change: Callable[[Draft], Result]
    ) -> Result:
        """`basket_ids` are those that `change` looks at, or None for all."""
        return await self._edit_alone(Wanted(user_id, basket_ids), change)

    async def begin(
        self, wanted: Sequence[Wanted], change: Callable[[Draft], Result]
    ) -> tuple[dict[str, Result], dict[str, asyncio.Task[Result]]]:
        """`edit`, with a task in place of the result for each user who goes on alone."""
        await self._edits.wait_briefly((each.user_id for each in wanted), _BATCH_WAIT_SECONDS)
        free = [each for each in wanted if not self._edits.is_taken(each.user_id)]
        with self._edits.take([each.user_id for each in free]):
            results = await self._edit_together(free, change)
        left = (each for each in wanted if each.user_id not in results)
        return results, {each.user_id: asyncio.create_task(self._edit_alone(each, change)) for each in left}

    async def _edit_together(self, unread: list[Wanted], change: Callable[[Draft], Result]) -> dict[str, Result]:
        """One try. Gives the results of the users who are done."""
        results: dict[str, Result] = {}
        while unread:
            reading, unread, plans, unchanged = unread, [], [], []
            for number, (wanted, record) in enumerate(zip(reading, await self.users.read(reading), strict=True), 1):
                result = change(draft := Draft(record))
                if not draft.is_edited:
                    unchanged.append(record.user_id)
                    results[record.user_id] = result
                elif isinstance(plan := plan_for(draft, wanted), Wanted):
                    unread.append(plan)
                elif plan and slices_in(plan.old) <= _BATCH_REFOLD_SLICES and not gives_way(record.priority):
                    plans.append(plan)
                    results[record.user_id] = result
                if number % _USERS_A_YIELD == 0:
                    await asyncio.sleep(0)
            await self.users.confirm(unchanged)
            for user_id in await self._commit(plans):
                del results[user_id]
        return results

    async def _edit_alone(self, first_wanted: Wanted, change: Callable[[Draft], Result]) -> Result:
        wanted, prefix, user_id = first_wanted, None, first_wanted.user_id
        async with AsyncExitStack() as refolding:
            for attempt in range(_ATTEMPTS):
                async with self._edits.wait_and_take(user_id):
                    if landed := await self._race(wanted, change, prefix):
                        return landed[0]
                if not attempt:
                    behind_another = self._refolds.is_taken(user_id)
                    await refolding.enter_async_context(self._refolds.wait_and_take(user_id))
                    if behind_another:  # that refold may have made this one needless
                        continue
                # Outside the user's turn, so that their new orders go on.
                if prefix := await self._fold_prefix(first_wanted, change):
                    wanted = first_wanted._replace(since=prefix.end, most=sys.maxsize)
        raise _too_busy()

    async def _race(
        self, wanted: Wanted, change: Callable[[Draft], Result], prefix: Prefix | None
    ) -> tuple[Result] | None:
        """Tries until the edit lands, and gives its result alone in a tuple. None where it needs a new prefix."""
        losses, priority = 0, b""
        while True:
            started = time.monotonic()
            (record,) = await self.users.read([wanted])
            result = change(draft := Draft(record))
            # A commit also clears this edit's own priority.
            if not draft.is_edited and not (priority and record.priority == priority):
                await self.users.confirm([record.user_id])
                return (result,)
            if record.priority != priority and gives_way(record.priority):
                await asyncio.sleep(_GIVE_WAY_SECONDS)
            elif (plan := plan_for(draft, wanted, prefix)) is None:
                return None
            elif isinstance(plan, Wanted):
                wanted, prefix = plan, None
            elif not await self._commit([plan]):
                return (result,)
            elif (losses := losses + 1) >= _ATTEMPTS:
                raise _too_busy()
            elif losses >= _LOSSES_BEFORE_PRIORITY:
                priority = await self.users.ask_priority(record.user_id, try_seconds=time.monotonic() - started)

    async def _fold_prefix(self, wanted: Wanted, change: Callable[[Draft], object]) -> Prefix | None:
        (record,) = await self.users.read([wanted._replace(basket_ids=None)])
        change(draft := Draft(record))
        return await fold_prefix(draft) if draft.is_edited else None

    async def _commit(self, plans: Sequence[Plan]) -> list[str]:
        """Returns the users whose update did not land."""
        if not plans:
            return []
        by_shard: defaultdict[int, list[Plan]] = defaultdict(list)
        for plan in plans:
            by_shard[shard_of(plan.update.record.user_id).number].append(plan)
        groups = [
            own[at : at + _USERS_A_GROUP] for own in by_shard.values() for at in range(0, len(own), _USERS_A_GROUP)
        ]
        await complete(groups, self._profiler)
        updates, lost = [[plan.update for plan in group] for group in groups], []
        for group, landed in zip(updates, await self.users.commit(updates), strict=True):
            if landed:
                self._live_shop.wrote(shard_of(group[0].record.user_id).number)
            else:
                lost += [update.record.user_id for update in group]
        return lost


async def back_off(attempt: int) -> None:
    if attempt >= _ATTEMPTS:
        raise _too_busy()
    await asyncio.sleep(random.uniform(0, 0.002 * attempt))


def _too_busy() -> StoreUnavailableError:
    return StoreUnavailableError("Too many writes for one user are under way at once.")
