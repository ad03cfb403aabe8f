"""The explanation stage: why an item is on the list, and when it is due."""

import math
import time
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nextbasket.arrays import Doubles, Indices, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.due import CyclesOf
from nextbasket.scoring.history import history_of
from nextbasket.scoring.query import Explanation, IntervalSource, Reason, Terms
from nextbasket.scoring.strategies import RunGraph

REGULAR_PURCHASES = 3
DUE_FROM = 0.8  # cycles after the last purchase
_LAST_SECOND = 253_402_300_799  # of the year 9999
_Value = TypeVar("_Value")


class _Evidence(NamedTuple, Generic[_Value]):
    """Numbers for one item, or arrays for many."""

    purchases: _Value
    last_s: _Value
    visits: _Value
    due_s: _Value
    interval_days: _Value
    is_due: _Value
    quantity: _Value
    empg_rate: _Value
    network: _Value
    correlation: _Value
    cart_pull: _Value
    suggested: _Value


def explanations(
    candidates: Candidates, chosen: Indices, terms: RunGraph, cycles_of: CyclesOf, empg_threshold: float
) -> list[Explanation]:
    """`chosen` are positions among the candidates."""
    owner, figures = candidates.owner[chosen], candidates.figures.take(chosen, axis=1)
    baskets, history = candidates.habits["baskets"].take(owner), history_of(candidates, chosen)
    bought = history.rows
    when = empg.timing(bought, candidates.at_s[owner], figures)
    collective = empg.collective_rate(when, np.maximum(baskets, 1), figures)
    network, correlation = terms(candidates.state[owner], candidates.item_index[chosen])
    cycles, at_s, stored_terms = cycles_of(bought, figures), candidates.at_s[owner], candidates.terms.take(chosen)
    current = cycles.is_current(bought, at_s) & ~history.given_up
    evidence = _Evidence(
        purchases=when.k,
        last_s=history.last_bought_s,
        visits=bought["visits"],
        due_s=cycles.due_s(bought),
        interval_days=cycles.usual_days,
        is_due=current & (at_s - bought["last_s"] >= DUE_FROM * DAY_SECONDS * cycles.days),
        quantity=_usual_quantity(bought),
        empg_rate=empg.empg_rate(empg.personal_rate(when), collective, empg_threshold) * (when.k > 0),
        network=network * (baskets > 0),
        correlation=correlation * (baskets > 0),
        cart_pull=candidates.cart_pull[chosen],
        suggested=stored_terms["correlation"] + stored_terms["neighbours"] + history.group_bought,
    )
    explained = [_explain(_Evidence._make(item)) for item in np.array(evidence, np.float64).round(6).T.tolist()]
    for place, item_id in history.bought_as.items():
        explained[place].bought_as = item_id
    for place, item_id in history.variant_bought.items():
        explained[place].variant_bought = item_id
    return explained


def _usual_quantity(bought: Records) -> Doubles:
    """The mean, made whole where the customer buys whole ones: then their last and their total are whole."""
    mean = bought["quantity"].astype(np.float64)
    total, last = mean * bought["count"], bought["last_quantity"]
    whole = (last == last.round()) & (np.abs(total - total.round()) <= 1e-5 * total) & (mean >= 1)
    return np.where(whole, np.floor(mean + 0.5), mean.round(3))


def _explain(item: _Evidence[float]) -> Explanation:
    terms, count = Terms(item.network, item.correlation, item.empg_rate), int(item.purchases)
    reason: Reason
    if not count:
        reason = "goes_with_cart" if item.cart_pull else "similar_to_history" if item.suggested else "popular"
        return Explanation(reason, 0, None, None, None, None, terms)
    if item.is_due:
        reason = "due"
    else:
        reason = "regular" if count >= REGULAR_PURCHASES else "goes_with_cart" if item.cart_pull else "bought_before"
    if math.isnan(item.interval_days):
        return Explanation(reason, count, _rfc3339(item.last_s), None, None, item.quantity, terms)
    due = _rfc3339(min(item.due_s, _LAST_SECOND))
    source: IntervalSource = "own" if item.visits > 1 else "estimate"
    return Explanation(reason, count, _rfc3339(item.last_s), item.interval_days, due, item.quantity, terms, source)


def _rfc3339(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
