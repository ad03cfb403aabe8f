"""The explanation stage: why an item is on the list, and when it is due."""

import math
import time
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nextbasket.arrays import Indices
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.history import history_of
from nextbasket.scoring.query import Explanation, Reason, Terms
from nextbasket.scoring.strategies import RunGraph
from nextbasket.shop.figures import MONTH_DAYS

REGULAR_PURCHASES = 3
DUE_FROM = 0.8  # usual intervals after the last purchase
_LAST_SECOND = 253_402_300_799  # of the year 9999
_Value = TypeVar("_Value")


class _Evidence(NamedTuple, Generic[_Value]):
    """Numbers for one item, or arrays for many."""

    purchases: _Value
    last_s: _Value
    waits_since_s: _Value
    interval_days: _Value
    is_due: _Value
    quantity: _Value
    empg_rate: _Value
    network: _Value
    correlation: _Value
    cart_pull: _Value
    suggested: _Value


def explanations(candidates: Candidates, chosen: Indices, terms: RunGraph, empg_threshold: float) -> list[Explanation]:
    """`chosen` are positions among the candidates."""
    owner, figures = candidates.owner[chosen], candidates.figures.take(chosen, axis=1)
    baskets, history = candidates.habits["baskets"].take(owner), history_of(candidates, chosen)
    bought = history.rows
    when = empg.timing(bought, candidates.at_s[owner], figures)
    collective = empg.collective_rate(when, np.maximum(baskets, 1), figures)
    network, correlation = terms(candidates.state[owner], candidates.item_index[chosen])
    days, stored_terms = empg.usual_interval_days(when, figures), candidates.terms.take(chosen)
    evidence = _Evidence(
        purchases=when.k,
        last_s=history.last_bought_s,
        waits_since_s=bought["last_s"],
        interval_days=days,
        is_due=empg.is_habit(when, days) & (when.t * MONTH_DAYS >= DUE_FROM * days),
        quantity=bought["quantity"].astype(np.float64).round(3),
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
    due = _rfc3339(min(item.waits_since_s + item.interval_days * DAY_SECONDS, _LAST_SECOND))
    return Explanation(reason, count, _rfc3339(item.last_s), item.interval_days, due, item.quantity, terms)


def _rfc3339(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
