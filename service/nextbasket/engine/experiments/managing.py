"""Starting, stopping, reading and deleting experiments."""

import asyncio
import secrets
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nextbasket.customers.baskets import DAY_US, SECOND_US, to_datetime
from nextbasket.customers.exposures import Exposures
from nextbasket.engine.clock import now_us
from nextbasket.engine.draft import Draft
from nextbasket.engine.experiments.live import FRESH_SECONDS, LiveExperiments
from nextbasket.engine.writer import Writer
from nextbasket.experiments.analysis import analyse
from nextbasket.experiments.experiment import Arm, Experiment
from nextbasket.experiments.outcomes import OUTCOME, YEAR_DAYS, outcome_of
from nextbasket.experiments.results import ExperimentResult, Participation
from nextbasket.store.experiments import Experiments
from nextbasket.store.reads import Wanted

_SALT_BYTES = 6
_DELETED_AT_ONCE = 64
_SETTLING_SECONDS = 2 * FRESH_SECONDS  # after a stop, until no worker exposes anyone


class Started(NamedTuple):
    experiment: Experiment  # as it is stored, which for an older one may be with other arms
    created: bool


class ExperimentManager:
    """A call about an unknown name gives None."""

    def __init__(self, stored: Experiments, live: LiveExperiments, writer: Writer) -> None:
        self._stored, self._live, self._writer = stored, live, writer
        self._reading = asyncio.Lock()  # one result at a time, so that many readers slow other calls no more than one

    async def start(self, name: str, arms: tuple[Arm, ...]) -> Started:
        new = Experiment(name, secrets.token_hex(_SALT_BYTES), arms, now_us())
        stored = await self._stored.add(new)
        return Started(stored, created=stored is new)

    async def stop(self, name: str) -> Experiment | None:
        stopped = await self._stored.change(
            name, lambda old: old and replace(old, stopped_us=old.stopped_us or now_us())
        )
        self._live.drop(name)
        return stopped

    async def delete(self, name: str) -> None:
        """The experiment itself goes last, so a deletion that fails can be repeated."""
        if (experiment := await self.stop(name)) is None:
            return
        stopped_seconds = (now_us() - (experiment.stopped_us or 0)) / SECOND_US
        await asyncio.sleep(_SETTLING_SECONDS - max(stopped_seconds, 0))

        def withdraw(draft: Draft) -> None:
            if experiment.salt in (exposures := draft.record.exposures):
                draft.exposures = {salt: kept for salt, kept in exposures.items() if salt != experiment.salt}
                draft.erase_if_empty()

        async for user_ids in self._stored.user_ids(experiment.salt, _DELETED_AT_ONCE):
            buyers = await self._writer.users.basket_counts(user_ids)
            # Only a whole record shows that nothing else is left of a user.
            await self._writer.edit([Wanted(each, () if each in buyers else None) for each in user_ids], withdraw)
        await self._stored.change(name, lambda old: None if old == experiment else old)
        self._live.drop(name)

    async def participations(self, exposures: Exposures) -> list[Participation]:
        return [
            Participation(experiment.name, experiment.arms[exposure.arm].name, to_datetime(exposure.at_us))
            for experiment in (await self._stored.all() if exposures else ())
            if (exposure := exposures.get(experiment.salt))
        ]

    async def result(self, name: str) -> ExperimentResult | None:
        """Worked out from the histories as they are now, so it follows every amendment, merge and deletion."""
        async with self._reading:
            (experiment,) = await self._stored.find([name])
            if experiment is None:
                return None
            parts, stopped_us = [np.empty(0, OUTCOME)], experiment.stopped_us
            async for batch in self._stored.participants(experiment.salt, experiment.started_us - YEAR_DAYS * DAY_US):
                # A worker can expose someone in the moment before it learns of a stop.
                in_time = (each for each in batch if stopped_us is None or each.exposure.at_us <= stopped_us)
                parts.append(np.array([outcome_of(experiment, *each) for each in in_time], OUTCOME))
            return await asyncio.to_thread(lambda: analyse(experiment, np.concatenate(parts, dtype=OUTCOME)))
