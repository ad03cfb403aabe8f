"""Gives planned updates their counts, profiles and undo records."""

import asyncio
from collections.abc import Sequence

from nextbasket.customers.fold import advance, advance_all
from nextbasket.customers.rewinding import LONG_HISTORY, undo_record, undoable
from nextbasket.customers.statistics import Statistics
from nextbasket.engine.folding import count_change, fold, slices_in
from nextbasket.engine.live_model import Profiler
from nextbasket.engine.planning import Plan
from nextbasket.shop.counting import counts_added, counts_change
from nextbasket.shop.counts import total
from nextbasket.store.ledger import add_into
from nextbasket.store.records import Update

_MOST_SLICES_AT_ONCE = 4


async def complete(groups: Sequence[Sequence[Plan]], profiler: Profiler) -> None:
    """Each group is committed atomically, so its first update may carry the changes to the counts for all."""
    folded: list[tuple[Update, Statistics]] = []
    small: list[Plan] = []
    for group in groups:
        appending = []
        for plan in (plan for plan in group if plan.old or plan.new or plan.prefix):
            if not _is_small(plan):
                folded.append((plan.update, await _complete_alone(plan)))
                continue
            small.append(plan)
            if plan.old:
                plan.update.counts = counts_change(plan.start, plan.old, plan.new)
                await asyncio.sleep(0)
            else:
                appending.append((plan.start, plan.new))
        add_into(group[0].update.counts, counts_added(appending))
    folded += zip((plan.update for plan in small), advance_all([(each.start, each.new) for each in small]), strict=True)
    for update, after in folded:
        update.drop_profile, update.last_us = not after.habits.baskets, int(after.habits.last_us)
    profiled = [(update, after) for update, after in folded if after.habits.baskets]
    for (update, _), profile in zip(profiled, await profiler([after for _, after in profiled]), strict=True):
        update.profile = profile


def _is_small(plan: Plan) -> bool:
    """Such plans are folded together, and have no undo records."""
    baskets = plan.start.habits.baskets + max(len(plan.old), len(plan.new))
    slices = slices_in(plan.old) + slices_in(plan.new)
    return not plan.prefix and baskets <= LONG_HISTORY and slices <= _MOST_SLICES_AT_ONCE


async def _complete_alone(plan: Plan) -> Statistics:
    update, prefix = plan.update, plan.prefix
    old_start, new_start = (prefix.old, prefix.new) if prefix else (plan.start, plan.start)
    update.counts = await count_change((old_start, plan.old), (new_start, plan.new))
    if prefix:
        update.counts = total([update.counts, prefix.counts])

    had = undoable(int(old_start.habits.baskets) + len(plan.old))
    needs = undoable(int(new_start.habits.baskets) + len(plan.new))
    update.undo_records = {number: None for number in had if update.changes_prefix or number not in needs}
    without_undo = max(len(plan.new) - len(needs), 0)
    statistics = await fold(plan.new[:without_undo], new_start)
    for basket in plan.new[without_undo:]:
        update.undo_records[int(statistics.habits.baskets) + 1] = undo_record(statistics, basket)
        statistics = advance(statistics, [basket])
        await asyncio.sleep(0)
    return statistics
