"""Why an item is on the list, and when it is due."""

import math
import time

import numpy as np

from nextbasket.core import empg
from nextbasket.core.baskets import DAY_SECONDS
from nextbasket.core.candidates import Candidates
from nextbasket.core.figures import MONTH_DAYS
from nextbasket.core.query import Explanation, Reason, Terms
from nextbasket.core.statistics import Array
from nextbasket.model.bundle import Bundle

REGULAR_PURCHASES = 3
DUE_FROM, LAPSED_FROM = 0.8, 3.0  # in usual intervals since the last purchase
_LAST_SECOND = 253_402_300_799  # of the year 9999


def explanations(bundle: Bundle, candidates: Candidates, chosen: Array, bought: Array) -> list[Explanation]:
    """`chosen` are positions among one request's candidates, and `bought` the user's rows for them."""
    if not len(chosen):
        return []
    number, figures = candidates.owner[chosen[0]], candidates.figures[:, chosen]
    baskets = candidates.habits[number, 0]
    when = empg.timing(bought, candidates.at_s[number], figures)
    rates = empg.empg_rate(
        empg.personal_rate(when),
        empg.collective_rate(when, max(baskets, 1), figures),
        bundle.manifest.settings.empg_threshold,
    )
    network = np.array(bundle.network.terms(candidates.state[number], candidates.item_index[chosen])) * (baskets > 0)
    columns = np.array(
        [
            when.k,
            bought["last_s"],
            empg.usual_interval_days(when, figures),
            when.t * MONTH_DAYS,
            bought["quantity"],
            rates,
            *network,
            candidates.cart[0, chosen],
            candidates.terms[:, chosen].any(axis=0),
        ]
    )
    return [_explain(*column) for column in columns.T.tolist()]


def _explain(
    count: float,
    last_s: float,
    interval_days: float,
    days_since: float,
    quantity: float,
    rate: float,
    network: float,
    correlation: float,
    with_cart: float,
    suggested: float,
) -> Explanation:
    terms = Terms(_short(network), _short(correlation), _short(rate) if count else 0.0)
    reason: Reason
    if not count:
        reason = "goes_with_cart" if with_cart else "similar_to_history" if suggested else "popular"
        return Explanation(reason, 0, None, None, None, None, terms)
    if count > 1 and DUE_FROM * interval_days <= days_since < LAPSED_FROM * interval_days:
        reason = "due"
    else:
        reason = "regular" if count >= REGULAR_PURCHASES else "goes_with_cart" if with_cart else "bought_before"
    if math.isnan(interval_days):
        return Explanation(reason, int(count), _rfc3339(last_s), None, None, _short(quantity), terms)
    due = _rfc3339(min(last_s + interval_days * DAY_SECONDS, _LAST_SECOND))
    return Explanation(reason, int(count), _rfc3339(last_s), _short(interval_days), due, _short(quantity), terms)


def _short(value: float) -> float:
    return (value * 1e6 + 0.5) // 1 / 1e6


def _rfc3339(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
