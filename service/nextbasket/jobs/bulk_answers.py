"""Every customer's answer to one query as rows of a table, worked out on several cores."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from nextbasket.engine.engine import Engine
from nextbasket.jobs.customer_rows import customer_rows
from nextbasket.jobs.sharing import for_all_users
from nextbasket.scoring.query import Answer, Query, Recommendation

_OF_ANSWER = dict.fromkeys(("user_id", "strategy", "source", "model_version"), pl.String)
_OF_ITEM = {"item_id": pl.String, "score": pl.Float64, "name": pl.String, "category": pl.String}
_OF_EXPLANATION = {
    "reason": pl.String,
    "times_bought": pl.Int32,
    "last_bought": pl.String,
    "usual_interval_days": pl.Float64,
    "due": pl.String,
    "usual_quantity": pl.Float64,
    "interval_source": pl.String,
    "bought_as": pl.String,
    "variant_bought": pl.String,
}


class Answers(NamedTuple):
    asked: int
    answered: int  # the users who have a basket
    rows: pl.DataFrame


def all_answers(engine: Engine, query: Query, at_given: bool, processes: int) -> AsyncGenerator[Answers]:
    """In batches, in no set order. `processes` more share the work."""
    return for_all_users(engine, partial(_answers, query, at_given), processes)


def answer_rows(answers: list[Answer], query: Query) -> pl.DataFrame:
    if query.with_forecast:
        return customer_rows(answers, query).with_columns(_arms(answers, query))
    items = [item for answer in answers for item in answer.items]
    sizes = [len(answer.items) for answer in answers]
    owners = np.repeat(np.arange(len(answers)), sizes)
    user_ids, *about = (column.gather(owners) for column in _columns(answers, _OF_ANSWER))
    ranks = pl.Series("rank", np.arange(len(items)) - owners.searchsorted(owners) + 1, pl.Int32)
    reasons = _reasons(items) if query.explain else []
    arms = (column.gather(owners) for column in _arms(answers, query))
    return pl.DataFrame([user_ids, ranks, *_columns(items, _OF_ITEM), *about, *reasons, *_cards(items), *arms])


def _arms(answers: list[Answer], query: Query) -> list[pl.Series]:
    return _columns(answers, {"arm": pl.String}) if query.experiment else []


def _reasons(items: Sequence[Recommendation]) -> list[pl.Series]:
    explanations = [item.explanation for item in items if item.explanation]
    moved_by = pl.Series("moved_by", [" ".join(each.moved_by) or None for each in explanations], pl.String)
    return [*_columns(explanations, _OF_EXPLANATION), moved_by]


def _cards(items: Sequence[Recommendation]) -> list[pl.Series]:
    """Attributes differ from item to item, so they go in one column, as JSON."""
    attributes = [msgspec.json.encode(item.attributes).decode() if item.attributes else None for item in items]
    return [*_columns(items, {"price": pl.Float64}), pl.Series("attributes", attributes, pl.String)]


def _columns(objects: Sequence[object], types: Mapping[str, type[pl.DataType]]) -> list[pl.Series]:
    return [pl.Series(name, list(map(attrgetter(name), objects)), kind) for name, kind in types.items()]


async def _answers(query: Query, at_given: bool, engine: Engine, user_ids: Sequence[str]) -> Answers:
    await engine.live_shop.keep_up()
    if not user_ids:
        await engine.recommend(None, query)  # a query that cannot be answered fails here, also in an empty store
    # An answer under an experiment exposes the user, so ask only about those who will be in the file.
    asked = list(await engine.store.users.basket_counts(user_ids)) if query.experiment else user_ids
    answers = await engine.recommend_many(asked, query, at_given=at_given)
    # A user who has only muted items, cancellations or exposures is no customer yet.
    doubtful = [answer.user_id for answer in answers if answer.source == "popular" and answer.user_id]
    without = set(doubtful).difference(await engine.store.users.basket_counts(doubtful))
    answers = [answer for answer in answers if answer.user_id not in without]
    return Answers(len(user_ids), len(answers), answer_rows(answers, query))
