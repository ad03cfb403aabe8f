"""Loading order files: the same edits, fold and script as any write, for many users at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from nextbasket.customers.baskets import DAY_US, Basket, Cancellation, Entry, completed
from nextbasket.engine.draft import Draft
from nextbasket.engine.engine import Engine
from nextbasket.engine.processes import spare_cores
from nextbasket.engine.results import Progress
from nextbasket.engine.submissions import Submission, Submitted
from nextbasket.jobs.bulk_edits import edit_in_bulk
from nextbasket.jobs.known_orders import KnownOrders

if TYPE_CHECKING:
    from nextbasket.orders import Orders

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
    forgotten: int = 0  # left out, as they date from before their customer was forgotten
    delivered: int = 0  # known from webhooks
    mended: int = 0  # known from webhooks, which had missed a change that the file shows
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
    """At most one extra process: this one's folding could not keep a second busy."""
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
    report = ImportReport()

    def change(draft: Draft, submission: Submission) -> ImportReport:
        return _reconcile(draft, submission.entries, overwrite, skip_duplicates)

    def done(batch: list[Submission], submitted: Submitted[ImportReport]) -> None:
        report.forgotten += submitted.forgotten
        for result in submitted.results:
            report.add(result)
        progress(sum(isinstance(entry, Basket) for submission in batch for entry in submission.entries))

    known = KnownOrders(engine, orders)
    await known.find()
    await edit_in_bulk(engine, map(known.set_aside, _submissions(orders)), change, done, processes=processes)
    await known.link_the_rest()
    report.delivered, report.mended = known.basket_count, await known.mend()
    progress(report.delivered)
    return report


def _submissions(orders: "Orders") -> Iterator[Submission]:
    refunded: defaultdict[str, list[Entry]] = defaultdict(list)
    for user_id, basket_id in orders.cancelled:
        refunded[user_id].append(Cancellation(basket_id))
    for user_id, baskets in orders.histories():
        yield Submission(user_id, [*refunded.pop(user_id, ()), *baskets])
    yield from (Submission(user_id, entries) for user_id, entries in refunded.items())


def _reconcile(draft: Draft, entries: Sequence[Entry], overwrite: bool, skip_duplicates: bool) -> ImportReport:
    user_id, report = draft.record.user_id, ImportReport()
    report.cancelled = sum(draft.cancel(entry.basket_id) for entry in entries if isinstance(entry, Cancellation))
    named = {entry.basket_id for entry in entries}
    unnamed: defaultdict[int, list[Basket]] = defaultdict(list)  # by day, stored baskets whose ids the file lacks
    for stored in draft.record.entries.values():
        if isinstance(stored, Basket) and stored.basket_id not in named:
            unnamed[stored.timestamp_us // DAY_US].append(stored)
    for basket in (entry for entry in entries if isinstance(entry, Basket)):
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
