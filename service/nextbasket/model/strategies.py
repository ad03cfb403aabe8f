"""The strategies that are formulas: the two papers' scores, their sums, and the baselines."""

from typing import NamedTuple

import numpy as np

from nextbasket.customers.statistics import Array
from nextbasket.model.bundle import Network
from nextbasket.model.manifest import Settings
from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.query import Strategy
from nextbasket.shop.shop import Shop

# Small enough only to break ties, and to order the items that a strategy says nothing about.
_POPULARITY_WEIGHT = 1e-4
BOUGHT_ITEMS_ONLY: tuple[Strategy, ...] = ("empg", "mpg", "frequency")


class Parts(NamedTuple):
    """One request's candidates, by each ingredient of a formula."""

    network: Array
    personal_rate: Array
    collective_rate: Array
    mpg: Array
    share_of_own_baskets: Array
    popularity: Array


def parts_of(candidates: Candidates, network: Network, shop: Shop) -> Parts:
    own, baskets = len(candidates.bought), candidates.habits[0, 0]
    parts = Parts(*np.zeros((len(Parts._fields), len(candidates.rows)), np.float32))
    parts.popularity[:] = shop.market.popularity(candidates.rows)
    if baskets:
        figures = candidates.figures[:, :own]
        when = empg.timing(candidates.bought, candidates.at_s[0], figures)
        parts.network[:], _ = network.terms(candidates.state[candidates.owner], candidates.item_index)
        parts.personal_rate[:own] = empg.personal_rate(when)
        parts.collective_rate[:own] = empg.collective_rate(when, baskets, figures)
        parts.mpg[:own] = empg.mpg_rate(when, *network.tables.gamma_prior[candidates.item_index[:own]].T)
        parts.share_of_own_baskets[:own] = when.k / baskets
    return parts


def formula_scores(strategy: Strategy, parts: Parts, settings: Settings) -> Array:
    if strategy == "popular":
        return parts.popularity
    scores: Array = _POPULARITY_WEIGHT * parts.popularity
    if strategy in ("hybrid", "hybrid_mpg", "prmnbr"):
        scores += parts.network
    if strategy in ("hybrid", "empg"):
        rate = empg.empg_rate(parts.personal_rate, parts.collective_rate, settings.empg_threshold)
        scores += rate * (settings.empg_weight if strategy == "hybrid" else 1)
    if strategy == "hybrid":
        # Eq. 8's PA_all as it is now, and for every item: the network knows only what sold before it was trained.
        scores += settings.live_weight * parts.popularity
    if strategy in ("hybrid_mpg", "mpg"):
        scores += parts.mpg * (settings.mpg_weight if strategy == "hybrid_mpg" else 1)
    if strategy == "frequency":
        scores += parts.share_of_own_baskets
    return scores
