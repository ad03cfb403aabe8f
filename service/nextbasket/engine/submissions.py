"""Orders from the shop's own records: files, backups and webhooks. Unlike API calls, they respect departures.

An order dated before its customer was forgotten is left out, and one dated before a merge goes to the account.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.customers.combining import as_moved, spare_id
from nextbasket.customers.exposures import NO_EXPOSURES, Exposures
from nextbasket.engine.draft import Draft
from nextbasket.engine.writer import Writer
from nextbasket.store.departures import departures_in
from nextbasket.store.reads import Wanted
from nextbasket.store.records import Merges, Record

Result = TypeVar("Result")


class Submission(NamedTuple):
    """What the shop's records say of one user."""

    user_id: str  # after `normalize_user_id`
    entries: Sequence[Entry]  # one without a time counts as older than any departure
    muted: tuple[str, ...] = ()  # from a backup, as are the next two
    merges: Merges | None = None
    exposures: Exposures = NO_EXPOSURES
    merged_us: int = 0  # where the entries come from a guest, the time of that merge


@dataclass(slots=True)
class Submitted(Generic[Result]):
    results: list[Result] = field(default_factory=list)  # of `change`
    forgotten: int = 0  # baskets that were left out
    forwarded: list[Submission] = field(default_factory=list)  # still to be applied, to accounts


Change = Callable[[Draft, Submission], Result]


async def submit(
    writer: Writer,
    submissions: Iterable[Submission],
    change: Change[Result],
    *,
    basket_ids: Collection[str] | None = None,
    ignored_marks: Collection[bytes] = (),
) -> Submitted[Result]:
    """Runs `change` on each user who owns some of the entries by now, with their share. No departure can overtake it.

    `basket_ids` are those that `change` looks at, or None for all.
    """
    outcome: Submitted[Result] = Submitted(forwarded=list(submissions))
    by_user: defaultdict[str, list[Submission]] = defaultdict(list)

    def change_user(draft: Draft) -> Submitted[Result]:
        part: Submitted[Result] = Submitted()
        for submission in by_user[draft.record.user_id]:
            if own := _sort_out(draft.record, submission, ignored_marks, part):
                part.results.append(change(draft, own))
        return part

    while outcome.forwarded:
        by_user.clear()
        for submission in outcome.forwarded:
            by_user[submission.user_id].append(submission)
        outcome.forwarded = []
        wanted = [Wanted(user_id, basket_ids, marks=True) for user_id in by_user]
        for part in (await writer.edit(wanted, change_user)).values():
            outcome.results += part.results
            outcome.forgotten += part.forgotten
            outcome.forwarded += part.forwarded
    return outcome


async def edit_order(
    writer: Writer,
    user_id: str,
    entry: Entry,
    change: Callable[[Draft, Entry], Result],
    other_ids: Collection[str] = (),
) -> Result | None:
    """`submit` for one order. Gives None where its customer was forgotten. `change` may also look at `other_ids`."""
    spare_ids = [spare_id(entry)] if isinstance(entry, Basket) else []
    submitted = await submit(
        writer,
        [Submission(user_id, [entry])],
        lambda draft, own: change(draft, own.entries[0]),
        basket_ids=[entry.basket_id, *spare_ids, *other_ids],
    )
    return submitted.results[0] if submitted.results else None


async def owners(writer: Writer, orders: Sequence[tuple[str, int]]) -> list[str | None]:
    """Whose each (user_id, time of the order) is by now. None where the customer was forgotten."""
    probes = (Submission(user_id, [Cancellation(str(n), time_us)]) for n, (user_id, time_us) in enumerate(orders))
    found = await submit(writer, probes, lambda _, own: own, basket_ids=())
    by_number = {int(own.entries[0].basket_id): own.user_id for own in found.results}
    return [by_number.get(number) for number in range(len(orders))]


def _sort_out(
    record: Record, submission: Submission, ignored_marks: Collection[bytes], outcome: Submitted[Result]
) -> Submission | None:
    """The user's own share, or None. What went with a departure is noted in `outcome`."""
    if submission.merged_us:
        submission = submission._replace(entries=[as_moved(record.entries, entry) for entry in submission.entries])
    marks = (mark for mark in record.marks or () if mark not in ignored_marks)
    # Following only later departures also ends a chain of merges that leads back to its start.
    departures = [each for each in departures_in(marks, record.user_id) if each.at_us > submission.merged_us]
    if not departures:
        return submission
    own, left = [], submission.entries
    for departure in departures:
        gone, later = [], []
        for entry in left:
            if entry.basket_id in record.entries:  # written through the API since the departure
                own.append(entry)
            elif (entry.timestamp_us or 0) <= departure.through_us:
                gone.append(entry)
            else:
                later.append(entry)
        if departure.account_id is None:
            outcome.forgotten += sum(isinstance(entry, Basket) for entry in gone)
        elif gone:
            outcome.forwarded.append(Submission(departure.account_id, gone, merged_us=departure.at_us))
        left = later
    return Submission(record.user_id, [*own, *left]) if own or left else None
