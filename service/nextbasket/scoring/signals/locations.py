"""What sells where the visit is, and what this customer buys there. All are zero for a visit without a location."""

from functools import partial

import numpy as np

from nextbasket.customers.locations import FIELDS, pattern_at
from nextbasket.customers.statistics import PATTERN_BASKETS
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_PRIOR_SALES = 0.5
_PRIOR_PURCHASES = 1


@group({"sold_here": 1.0, "expected_here": 1.0, "lift_here": None}, version=1, optional="locations")
def sales_here(candidates: Candidates, signals: Signals) -> Values:
    """The location's baskets that held the item, those that its overall share would give, and their log ratio."""
    locations, successors = candidates.shop.market.locations, candidates.shop.catalogue.relations.successors
    if not (located := {n: query.location for n, query in enumerate(candidates.queries) if query.location}):
        return {}
    sold, baskets = np.zeros(len(candidates.owner), np.float32), np.zeros(len(candidates.queries), np.float32)
    for request, location in located.items():
        mine = (candidates.owner == request).nonzero()[0]
        sold[mine] = successors.summed(partial(locations.sales, location), candidates.market_rows[mine])
        baskets[request] = locations.baskets(location)
    expected = signals["share"] * baskets.take(candidates.owner)
    lift = np.log((sold + _PRIOR_SALES) / (expected + _PRIOR_SALES))
    return {"sold_here": sold, "expected_here": expected, "lift_here": lift}


@group({"visits_here": 0.5, "visits_elsewhere": 0.5}, version=1, per_visit=True, optional="locations")
def visits_here(candidates: Candidates, signals: Signals) -> Values:
    """Of the customer's last 32 baskets."""
    here = np.bitwise_count(_patterns(candidates))
    located = np.array([bool(query.location) for query in candidates.queries])
    elsewhere = np.minimum(candidates.habits["baskets"], PATTERN_BASKETS) - here
    return {"visits_here": here, "visits_elsewhere": elsewhere * located}


@group({"bought_here": 0.3, "bought_elsewhere": 0.3, "own_lift_here": None}, version=1, optional="locations")
def purchases_here(candidates: Candidates, signals: Signals) -> Values:
    """The item in the customer's last 32 baskets, and the log ratio of its purchases here to what their visits give."""
    visits_here, visits = signals["visits_here"], signals["visits_here"] + signals["visits_elsewhere"]
    if not visits.any():
        return {}
    bought, buyer = candidates.bought, candidates.buyer
    held = bought["pattern"] << (candidates.baskets.astype(np.uint32) - bought["last_basket"])
    here = np.bitwise_count(held & _patterns(candidates).take(buyer)).astype(np.float32)
    anywhere = np.bitwise_count(held) * (visits > 0).take(buyer)
    expected = anywhere * (visits_here / np.maximum(visits, 1)).take(buyer)
    lift = np.log((here + _PRIOR_PURCHASES) / (expected + _PRIOR_PURCHASES))
    return {"bought_here": here, "bought_elsewhere": anywhere - here, "own_lift_here": 2 * lift}


def _patterns(candidates: Candidates) -> np.ndarray[tuple[int], np.dtype[np.uint32]]:
    """For each request, bit n: the customer's basket n before the last was bought at the visit's location."""
    visited = zip(candidates.habits[list(FIELDS)].tolist(), candidates.queries, strict=True)
    return np.array([pattern_at(each, query.location) if query.location else 0 for each, query in visited], np.uint32)
