"""Answers under an experiment. In every arm, a customer gets an answer only once their exposure is stored."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from nextbasket.customers.exposures import Exposure
from nextbasket.engine.clock import now_us
from nextbasket.engine.coalescer import Coalescer
from nextbasket.engine.draft import Draft
from nextbasket.engine.experiments.live import LiveExperiments
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.reader import Ask, Placement, PlacementError, Reader
from nextbasket.engine.writer import Writer
from nextbasket.errors import InvalidInputError
from nextbasket.experiments.experiment import CONTROL, Arm, Experiment
from nextbasket.scoring.query import Answer, Query
from nextbasket.store.reads import Wanted

_EXPOSURE_BATCHES_AT_ONCE = 4


class ExperimentAnswers:
    """`Engine.recommend` and `recommend_many`, for a query that names an experiment. A stopped one has no effect."""

    def __init__(self, live: LiveExperiments, model: LiveModel, reader: Reader, writer: Writer) -> None:
        self._live, self._model, self._reader, self._writer = live, model, reader, writer
        self._first_exposures = Coalescer(self._expose_each, _EXPOSURE_BATCHES_AT_ONCE)

    async def recommend(self, user_id: str | None, query: Query, at_given: bool) -> Answer:
        ask = self._reader.asks.submit
        if (experiment := await self._running(query)) is None:
            return await ask(Ask(user_id, query, at_given))
        queries = self._queries(experiment, query)
        if user_id is None:
            return _labelled(await ask(Ask(None, queries[CONTROL], at_given)), experiment.arms[CONTROL])
        # Most users are already exposed, in the arm that their id hashes to. Assume so: the answer's read checks it.
        arm = experiment.assign(user_id)
        try:
            answer = await ask(Ask(user_id, queries[arm], at_given, Placement(experiment.salt, arm)))
        except PlacementError as error:
            arm = await self._first_exposures.submit((experiment, user_id)) if error.arm is None else error.arm
            answer = await ask(Ask(user_id, queries[arm], at_given))
        return _labelled(answer, experiment.arms[arm])

    async def recommend_many(self, user_ids: Sequence[str], query: Query, at_given: bool) -> list[Answer]:
        if (experiment := await self._running(query)) is None:
            return await self._reader.answer_all([Ask(user_id, query, at_given) for user_id in user_ids])
        queries = self._queries(experiment, query)
        arms = await self._expose(experiment, user_ids)
        answers = await self._reader.answer_all([Ask(each, queries[arms[each]], at_given) for each in user_ids])
        return [_labelled(answer, experiment.arms[arms[each]]) for each, answer in zip(user_ids, answers, strict=True)]

    async def _running(self, query: Query) -> Experiment | None:
        assert query.experiment is not None
        if (experiment := await self._live.get(query.experiment)) is None:
            raise InvalidInputError("experiment", "There is none of this name. GET /v1/experiments lists them.")
        return experiment if experiment.stopped_us is None else None

    def _queries(self, experiment: Experiment, query: Query) -> list[Query]:
        """One for each arm. What any arm would refuse is refused in all, since it would otherwise skew them."""
        recommender, queries = self._model.require(), [arm.applied_to(query) for arm in experiment.arms]
        for each in queries:
            recommender.check(each)
        return queries

    async def _expose_each(self, wanted: list[tuple[Experiment, str]]) -> list[int]:
        user_ids: defaultdict[Experiment, list[str]] = defaultdict(list)
        for experiment, user_id in wanted:
            user_ids[experiment].append(user_id)
        found = await asyncio.gather(*(self._expose(experiment, ids) for experiment, ids in user_ids.items()))
        arms = dict(zip(user_ids, found, strict=True))
        return [arms[experiment][user_id] for experiment, user_id in wanted]

    async def _expose(self, experiment: Experiment, user_ids: Sequence[str]) -> dict[str, int]:
        """Gives each user's arm. An exposure is dated by the clock, not by the query's `at`."""

        def expose(draft: Draft) -> int:
            record = draft.record
            if (exposure := record.exposures.get(experiment.salt)) is None:
                exposure = Exposure.new(experiment.assign(record.user_id), now_us(), record.last_us)
                draft.exposures = {**record.exposures, experiment.salt: exposure}
            return exposure.arm

        return await self._writer.edit([Wanted(user_id) for user_id in dict.fromkeys(user_ids)], expose)


def _labelled(answer: Answer, arm: Arm) -> Answer:
    answer.arm = arm.name
    if arm.hold_out:
        answer.source = "held_out"
    return answer
