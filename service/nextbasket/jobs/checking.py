"""Compares all that the store derives from histories with a rebuild from them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from nextbasket.customers.baskets import Basket
from nextbasket.customers.fold import advance, advance_all
from nextbasket.customers.profile import Profile, pack, unpack
from nextbasket.customers.rewinding import undo_record
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.engine import Engine
from nextbasket.engine.results import Progress
from nextbasket.jobs.sharing import for_all_users
from nextbasket.shop.counting import BasketCounter
from nextbasket.shop.counts import Counts, without_zeros
from nextbasket.store.ledger import add_into
from nextbasket.store.records import Record


@dataclass(slots=True)
class CheckReport:
    users: int = 0
    baskets: int = 0
    wrong_profiles: list[str] = field(default_factory=list)  # user ids
    wrong_counts: int | None = None  # None: baskets changed during the check, so the counts could not be compared

    @property
    def sound(self) -> bool:
        return not self.wrong_profiles and self.wrong_counts == 0


class _Checked(NamedTuple):
    asked: int
    report: CheckReport
    counts: Counts  # what these users add


async def check_store(
    engine: Engine, *, repair: bool = False, processes: int = 0, progress: Progress = lambda users: None
) -> CheckReport:
    """Reports what it found. With `repair` it also mends that, from the histories."""
    ledger, report = engine.store.ledger, CheckReport()
    stored = await ledger.load(every_day=True)
    counted: Counts = {}
    async with aclosing(for_all_users(engine, partial(_check_users, repair), processes)) as batches:
        async for batch in batches:
            report.users += batch.report.users
            report.baskets += batch.report.baskets
            report.wrong_profiles += batch.report.wrong_profiles
            add_into(counted, batch.counts)
            progress(batch.asked)
    if (await ledger.changes(stored.positions)).positions == stored.positions:
        missing = _difference(counted, stored.counts)
        report.wrong_counts = sum(map(len, missing.values()))
        if repair and missing:
            await ledger.correct(missing)
    return report


async def _check_users(repair: bool, engine: Engine, user_ids: Sequence[str]) -> _Checked:
    report, counts = CheckReport(), defaultdict[str, dict[str, int]](dict)
    async for records in engine.store.users.records_of(user_ids):
        histories = [record.history() for record in records]
        for baskets in histories:
            BasketCounter(counts, NO_STATISTICS, baskets, sign=1).count(baskets)
        report.users += sum(map(bool, histories))
        report.baskets += sum(map(len, histories))
        folded = advance_all([(NO_STATISTICS, baskets) for baskets in histories])
        encoded = _encoded_again(engine, records, folded)
        for record, baskets, statistics in zip(records, histories, folded, strict=True):
            if _profile_agrees(record, statistics, encoded.get(record.user_id)) and _undo_agrees(record, baskets):
                continue
            report.wrong_profiles.append(record.user_id)
            if repair and baskets:
                record.last_us = baskets[-1].timestamp_us
                (profile,) = await engine.model.profiles([statistics])
                await engine.store.users.replace_profiles([(record, profile)], void_undo_records=True)
    return _Checked(len(user_ids), report, without_zeros(counts))


def _difference(counted: Counts, stored: Counts) -> Counts:
    differing = [name for name in counted.keys() | stored.keys() if counted.get(name) != stored.get(name)]
    missing = {name: {key: -amount for key, amount in stored.get(name, {}).items()} for name in differing}
    add_into(missing, {name: counted.get(name, {}) for name in differing})
    return missing


def _encoded_again(engine: Engine, records: Sequence[Record], folded: Sequence[Statistics]) -> dict[str, Profile]:
    """By user, for those whose stored profile is the active model's."""
    if (recommender := engine.model.recommender) is None:
        return {}
    current = {
        record.user_id: statistics
        for record, statistics in zip(records, folded, strict=True)
        if record.profile and statistics.habits.baskets and recommender.is_current(record.profile.head)
    }
    return dict(zip(current, recommender.profiles(list(current.values())), strict=True))


def _profile_agrees(record: Record, statistics: Statistics, encoded: Profile | None) -> bool:
    if record.profile is None:
        return not statistics.habits.baskets
    if record.last_us != statistics.habits.last_us:
        return False
    if encoded:
        return record.profile == encoded
    # Of another model's profile only the statistics are ever used again, and of another format's nothing.
    kept = unpack(*record.profile)
    return kept is None or pack(kept) == pack(statistics)


def _undo_agrees(record: Record, baskets: Sequence[Basket]) -> bool:
    before = NO_STATISTICS
    for number, stored in sorted(record.undo_records.items()):
        if number > len(baskets):
            return False
        before = advance(before, baskets[int(before.habits.baskets) : number - 1])
        if unpack(*stored) and stored != undo_record(before, baskets[number - 1]):
            return False
    return True
