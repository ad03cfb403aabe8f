"""Loading order files: the same edits, fold and script as any write, for many users at a time."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from nextbasket.customers.baskets import DAY_US, Basket, Cancellation, completed
from nextbasket.engine.draft import Draft
from nextbasket.engine.engine import Engine
from nextbasket.engine.processes import spare_cores
from nextbasket.engine.results import Progress
from nextbasket.engine.writer import Writer
from nextbasket.store.keys import shard_of

if TYPE_CHECKING:
    from nextbasket.orders import Orders

Result = TypeVar("Result")
_BATCH_LINES = 3_000
_COMPACT_LINES = 1_000_000
_WORTH_A_PROCESS_USERS = 8_000


@dataclass(slots=True)
class ImportReport:
    """Counts are of baskets."""

    stored: int = 0
    already_stored: int = 0
    completed: int = 0  # stored already, and given the file's prices or location
    amended: int = 0
    cancelled: int = 0  # stored before, and refunded in the file
    stay_cancelled: int = 0  # in the file, but cancelled in the store
    conflicts: list[tuple[str, str]] = field(default_factory=list)  # user_id, basket_id
    # Likely duplicates: user_id, basket_id, and the id of the other basket of that day.
    duplicates_stored: list[tuple[str, str, str]] = field(default_factory=list)
    duplicates_skipped: list[tuple[str, str, str]] = field(default_factory=list)

    def add(self, other: "ImportReport") -> None:
        self.stored += other.stored
        self.already_stored += other.already_stored
        self.completed += other.completed
        self.amended += other.amended
        self.cancelled += other.cancelled
        self.stay_cancelled += other.stay_cancelled
        self.conflicts += other.conflicts
        self.duplicates_stored += other.duplicates_stored
        self.duplicates_skipped += other.duplicates_skipped


def useful_processes(users: int) -> int:
    """A second one would wait for the process that folds."""
    return min(spare_cores(), 1) if users >= _WORTH_A_PROCESS_USERS else 0


async def import_orders(
    engine: Engine,
    orders: "Orders",
    *,
    overwrite: bool = False,
    skip_duplicates: bool = False,
    processes: int = 0,
    progress: Progress = lambda baskets: None,
) -> ImportReport:
    """Safe to interrupt, to repeat, and to run beside live traffic. `processes` is 1 to use a second core."""
    await engine.store.items.name_from_orders(orders.items)
    refunded: defaultdict[str, list[str]] = defaultdict(list)
    for user_id, basket_id in orders.cancelled:
        refunded[user_id].append(basket_id)
    report = ImportReport()

    def change(draft: Draft, baskets: list[Basket]) -> ImportReport:
        return _reconcile(draft, baskets, refunded.get(draft.record.user_id, []), overwrite, skip_duplicates)

    def done(result: ImportReport, baskets: list[Basket]) -> None:
        report.add(result)
        progress(len(baskets))

    await edit_in_bulk(engine, _with_users(orders.histories(), refunded), change, done, processes)
    return report


async def edit_in_bulk(
    engine: Engine,
    histories: Iterable[tuple[str, list[Basket]]],
    change: Callable[[Draft, list[Basket]], Result],
    done: Callable[[Result, list[Basket]], None],
    processes: int = 0,
) -> None:
    """Runs `change` on each user's whole record, tells `done` once it has landed, and leaves the logs empty."""
    batches, ledger, lines, compact_at = _batches(histories), engine.store.ledger, 0, _COMPACT_LINES

    async def work(writer: Writer) -> None:
        nonlocal lines, compact_at
        for size, batch in batches:
            await edit(writer, batch)
            if (lines := lines + size) > compact_at:
                compact_at = 3 * lines  # compaction rewrites whole tables, so at a fixed pace it would be quadratic
                await ledger.trim(await ledger.compact())

    async def edit(writer: Writer, batch: dict[str, list[Basket]]) -> None:
        results = await writer.edit(dict.fromkeys(batch), lambda d: change(d, batch[d.record.user_id]))
        for user_id, result in results.items():
            done(result, batch[user_id])

    with engine.model.profiler(elsewhere=processes > 0) as profiler:
        # One batch is folded while Redis stores another, and while the other process has one in hand and one waiting.
        writer = Writer(engine.store, profiler, engine.live_shop)
        tasks = [asyncio.create_task(work(writer)) for _ in range(2 + 2 * processes)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
    await ledger.trim(await ledger.compact())


def _reconcile(
    draft: Draft, baskets: list[Basket], refunded: list[str], overwrite: bool, skip_duplicates: bool
) -> ImportReport:
    user_id, report = draft.record.user_id, ImportReport()
    report.cancelled = sum(map(draft.cancel, refunded))
    named = {basket.basket_id for basket in baskets}.union(refunded)
    unnamed: defaultdict[int, list[Basket]] = defaultdict(list)  # by day, stored baskets whose ids the file lacks
    for stored in draft.record.entries.values():
        if isinstance(stored, Basket) and stored.basket_id not in named:
            unnamed[stored.timestamp_us // DAY_US].append(stored)
    for basket in baskets:
        old = draft.get(basket.basket_id)
        that_day = unnamed.get(basket.timestamp_us // DAY_US, [])
        twins = [
            other for other in that_day if (other.timestamp_us, other.items) == (basket.timestamp_us, basket.items)
        ]
        if isinstance(old, Cancellation):
            report.stay_cancelled += 1
        elif old and (both := completed(old, basket)):
            draft.put(both)
            report.already_stored += 1
            report.completed += both != old
        elif old and old.updated_us:
            report.already_stored += 1  # the shop's platform has sent a state that a file cannot date
        elif old and not overwrite:
            report.conflicts.append((user_id, basket.basket_id))
        elif old:
            draft.put(_overwritten(old, basket))
            report.amended += 1
        elif twins:  # the same moment and the same items: this very order, posted without its id
            that_day.remove(twins[0])
            draft.put(completed(twins[0], basket) or twins[0])
            report.duplicates_skipped.append((user_id, basket.basket_id, twins[0].basket_id))
        elif that_day and skip_duplicates:
            report.duplicates_skipped.append((user_id, basket.basket_id, that_day[0].basket_id))
        else:
            draft.put(basket)
            report.stored += 1
            if that_day:
                report.duplicates_stored.append((user_id, basket.basket_id, that_day[0].basket_id))
    return report


def _overwritten(old: Basket, new: Basket) -> Basket:
    """The file's basket, with the stored prices and location wherever the file gives none."""
    prices = {item_id: price for item_id, price in old.prices.items() if item_id in new.items} | dict(new.prices)
    return replace(new, prices=prices, location=new.location or old.location)


def _with_users(
    histories: Iterable[tuple[str, list[Basket]]], user_ids: Iterable[str]
) -> Iterator[tuple[str, list[Basket]]]:
    """The histories, then an empty one for each of these users who had none."""
    missing = dict.fromkeys(user_ids)
    for user_id, baskets in histories:
        missing.pop(user_id, None)
        yield user_id, baskets
    yield from ((user_id, []) for user_id in missing)


def _batches(histories: Iterable[tuple[str, list[Basket]]]) -> Iterator[tuple[int, dict[str, list[Basket]]]]:
    """Users of one shard, who can share a script and a log entry, with the number of their lines."""
    waiting: defaultdict[int, dict[str, list[Basket]]] = defaultdict(dict)
    sizes: defaultdict[int, int] = defaultdict(int)
    for user_id, baskets in histories:
        shard = shard_of(user_id).number
        waiting[shard][user_id] = baskets
        sizes[shard] += 1 + sum(len(basket.items) for basket in baskets)
        if sizes[shard] >= _BATCH_LINES:
            yield sizes.pop(shard), waiting.pop(shard)
    yield from ((sizes[shard], batch) for shard, batch in waiting.items())
