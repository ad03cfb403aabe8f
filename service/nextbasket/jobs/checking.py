"""Compares all that the store derives from histories with a rebuild from them."""

from dataclasses import dataclass, field

from nextbasket.customers.profile import pack, unpack
from nextbasket.customers.statistics import NO_STATISTICS, Statistics
from nextbasket.engine.engine import Engine
from nextbasket.engine.folding import fold
from nextbasket.engine.results import Progress
from nextbasket.shop.counting import counts_change
from nextbasket.shop.counts import Counts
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


async def check_store(engine: Engine, *, repair: bool = False, progress: Progress = lambda users: None) -> CheckReport:
    """Reports what it found. With `repair` it also mends that, from the histories."""
    store, report = engine.store, CheckReport()
    stored = await store.ledger.load(every_day=True)
    missing: Counts = {name: {key: -n for key, n in table.items()} for name, table in stored.counts.items()}
    async for record in store.users.records():
        baskets = record.history()
        statistics = await fold(baskets)
        if baskets:
            add_into(missing, counts_change(NO_STATISTICS, (), baskets))
        report.users += bool(baskets)
        report.baskets += len(baskets)
        if not _profile_agrees(engine, record, statistics):
            report.wrong_profiles.append(record.user_id)
            if repair and baskets:
                record.last_us = baskets[-1].timestamp_us
                (profile,) = await engine.model.profiles([statistics])
                await store.users.replace_profiles([(record, profile)])
        progress(1)
    if (await store.ledger.changes(stored.positions)).positions == stored.positions:
        report.wrong_counts = sum(map(len, missing.values()))
        if repair and missing:
            await store.ledger.correct(missing)
    return report


def _profile_agrees(engine: Engine, record: Record, statistics: Statistics) -> bool:
    if record.profile is None:
        return not statistics.habits.baskets
    if record.last_us != statistics.habits.last_us:
        return False
    recommender = engine.model.recommender
    if recommender and recommender.is_current(record.profile.head):
        return [record.profile] == recommender.profiles([statistics])
    # Of another model's profile only the statistics are ever used again, and of another format's nothing.
    kept = unpack(*record.profile)
    return kept is None or pack(kept) == pack(statistics)
