"""Saving and restoring all that cannot be derived again."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from nextbasket.customers.baskets import Cancellation, Entry
from nextbasket.customers.combining import combined
from nextbasket.customers.exposures import earliest
from nextbasket.customers.ids import normalize_user_id
from nextbasket.engine.draft import Draft
from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.engine.submissions import Submission
from nextbasket.jobs.backup_file import (
    BackupError,
    SavedAgain,
    SavedDepartures,
    SavedExperiment,
    SavedItems,
    SavedLinks,
    SavedUser,
    Section,
    read_sections,
    write_sections,
)
from nextbasket.jobs.bulk_edits import edit_in_bulk
from nextbasket.jobs.saved_links import restore_links
from nextbasket.store.keys import SHARDS, shard_of
from nextbasket.store.records import Record


async def write_backup(engine: Engine, path: Path, progress: Progress = lambda users: None) -> int:
    """Returns the number of users."""
    store, users = engine.store, 0

    async def sections() -> AsyncIterator[Section]:
        nonlocal users
        async for items in store.items.all():
            yield SavedItems(items)
        for experiment in await store.experiments.all():
            yield SavedExperiment(experiment)
        earlier_marks: set[bytes] = set()
        async for shard, marks in store.departures.all():
            earlier_marks.update(marks)
            yield SavedDepartures(shard.number, marks)
        revisions = [bytearray() for _ in SHARDS]
        async for record in store.users.records():
            revisions[shard_of(record.user_id).number] += record.revision
            yield _saved(record, SavedUser)
            users += 1
            progress(1)
        # A merge may have moved baskets from a guest who was not yet saved to an account that was.
        async for record in store.users.changed_records(revisions):
            yield _saved(record, SavedAgain)
        async for links in store.links.all():  # after the users, so that no link is older than its basket
            yield SavedLinks(links)
        async for shard, marks in store.departures.all():
            if new_marks := [mark for mark in marks if mark not in earlier_marks]:
                yield SavedDepartures(shard.number, new_marks, during_backup=True)

    await write_sections(path, sections())
    return users


def _saved(record: Record, kind: type[SavedUser]) -> SavedUser:
    cancelled = [entry for entry in record.entries.values() if isinstance(entry, Cancellation)]
    return kind(record.user_id, record.history(), cancelled, record.muted, record.merges, dict(record.exposures))


def count_users(path: Path) -> int:
    """Reads the whole file, so a damaged one is refused here."""
    return sum(type(section) is SavedUser for section in read_sections(path))


async def restore_backup(
    engine: Engine, path: Path, *, merge: bool = False, processes: int = 0, progress: Progress = lambda users: None
) -> int:
    """Returns the number of users. With `merge`, whatever the store holds already is kept over the backup's version."""
    users, store = count_users(path), engine.store
    if not merge and await store.users.count():
        raise BackupError(
            "This store holds users already; restore into an empty one, or pass --merge to fill its gaps."
        )
    earlier_marks: set[bytes] = set()  # a user in the file who has one was made anew, and keeps all of their baskets
    spellings: defaultdict[str, list[SavedUser]] = defaultdict(list)  # format 1 kept an email's letter case
    has_links = False
    for section in read_sections(path):
        if isinstance(section, SavedItems):
            await store.items.restore(section.items)
        elif isinstance(section, SavedDepartures):
            await store.departures.restore(SHARDS[section.shard], section.marks)
            earlier_marks.update(() if section.during_backup else section.marks)
        elif isinstance(section, SavedExperiment):
            await store.experiments.add(section.experiment)
        elif isinstance(section, SavedLinks):
            has_links = True
        elif (user_id := normalize_user_id(section.user_id)) != section.user_id:
            spellings[user_id].append(section)

    def submissions(kind: type[SavedUser]) -> Iterator[Submission]:
        for user in read_sections(path):
            if isinstance(user, SavedUser) and type(user) is kind and user.user_id == normalize_user_id(user.user_id):
                yield _submission(user, spellings.pop(user.user_id, ()))
        while spellings:
            user_id, others = spellings.popitem()
            yield _submission(SavedUser(user_id, []), others)

    fill_gaps = partial(_fill_gaps, {experiment.salt for experiment in await store.experiments.all()})
    edit = partial(edit_in_bulk, engine, change=fill_gaps, ignored_marks=earlier_marks)
    await edit(submissions(SavedUser), done=lambda batch, _: progress(len(batch)), processes=processes)
    await edit(submissions(SavedAgain), done=lambda *_: None)
    if has_links:
        await restore_links(engine, lambda: (each for each in read_sections(path) if isinstance(each, SavedLinks)))
    return users


def _submission(user: SavedUser, other_spellings: Sequence[SavedUser]) -> Submission:
    entries: dict[str, Entry] = {entry.basket_id: entry for entry in user.entries()}
    muted = user.muted
    for other in other_spellings:
        for entry in other.entries():
            if moved := combined(entries.get(entry.basket_id), entry):
                entries[moved.basket_id] = moved
        muted += other.muted
    return Submission(user.user_id, list(entries.values()), muted, user.merges, user.exposures)


def _fill_gaps(salts: Collection[str], draft: Draft, saved: Submission) -> None:
    """`salts` are those of the store's experiments."""
    record = draft.record
    for entry in saved.entries:
        if draft.get(entry.basket_id) is None:
            draft.put(entry)
    if set(saved.muted) - set(record.muted):
        draft.muted = tuple(dict.fromkeys(record.muted + saved.muted))
    if saved.merges and not record.revision:
        draft.merges = saved.merges
    exposures = earliest(record.exposures, {salt: each for salt, each in saved.exposures.items() if salt in salts})
    if exposures != record.exposures:
        draft.exposures = exposures
