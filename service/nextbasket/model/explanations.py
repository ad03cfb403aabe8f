"""Why an item is on the list, and when it is due."""

import math
import time

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.statistics import Array
from nextbasket.model.bundle import Bundle
from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.query import Explanation, Reason, Terms
from nextbasket.shop.figures import MONTH_DAYS

REGULAR_PURCHASES = 3
DUE_FROM = 0.8  # usual intervals after the last purchase
_LAST_SECOND = 253_402_300_799  # of the year 9999


def explanations(bundle: Bundle, candidates: Candidates, chosen: Array, bought: Array) -> list[Explanation]:
    """`chosen` are positions among the candidates, and `bought` their users' rows for them."""
    owner, figures = candidates.owner[chosen], candidates.figures.take(chosen, axis=1)
    baskets = candidates.habits[owner, 0]
    when = empg.timing(bought, candidates.at_s[owner], figures)
    collective = empg.collective_rate(when, np.maximum(baskets, 1), figures)
    rates = empg.empg_rate(empg.personal_rate(when), collective, bundle.manifest.settings.empg_threshold)
    network, correlation = bundle.network.terms(candidates.state[owner], candidates.item_index[chosen])
    days = empg.usual_interval_days(when, figures)
    columns = (
        when.k,
        bought["last_s"],
        days,
        empg.is_habit(when, days) & (when.t * MONTH_DAYS >= DUE_FROM * days),
        bought["quantity"].astype(np.float64).round(3),
        rates * (when.k > 0),
        network * (baskets > 0),
        correlation * (baskets > 0),
        candidates.cart[0, chosen],
        candidates.terms[0, chosen] + candidates.terms[1, chosen],
    )
    return list(map(_explain, *np.array(columns, np.float64).round(6).tolist()))


def _explain(
    count: float,
    last_s: float,
    interval_days: float,
    is_due: float,
    quantity: float,
    rate: float,
    network: float,
    correlation: float,
    with_cart: float,
    suggested: float,
) -> Explanation:
    terms = Terms(network, correlation, rate)
    reason: Reason
    if not count:
        reason = "goes_with_cart" if with_cart else "similar_to_history" if suggested else "popular"
        return Explanation(reason, 0, None, None, None, None, terms)
    if is_due:
        reason = "due"
    else:
        reason = "regular" if count >= REGULAR_PURCHASES else "goes_with_cart" if with_cart else "bought_before"
    if math.isnan(interval_days):
        return Explanation(reason, int(count), _rfc3339(last_s), None, None, quantity, terms)
    due = _rfc3339(min(last_s + interval_days * DAY_SECONDS, _LAST_SECOND))
    return Explanation(reason, int(count), _rfc3339(last_s), interval_days, due, quantity, terms)


def _rfc3339(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
