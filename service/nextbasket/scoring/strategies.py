"""The strategy stage gives each candidate a score: by the learned blend, a paper's formula, or a baseline."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats
from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.query import Strategy
from nextbasket.scoring.signals import SignalNames, Signals
from nextbasket.scoring.weights import FormulaWeights

RunGraph = Callable[..., list[Floats]]  # one of the bundle's, from its inputs to its outputs

# Small enough only to break ties, and to order the items that a strategy says nothing about.
_POPULARITY_WEIGHT = 1e-4


def by_blend(signals: Signals, names: SignalNames, blend: RunGraph) -> Floats:
    """The probability that each candidate is in the next basket."""
    candidates = signals.candidates
    if not len(candidates.owner):
        return np.zeros(0, np.float32)
    values, visits = signals.scaled(names.per_candidate), signals.scaled(names.per_visit).T.copy()
    (probabilities,) = blend(
        values, visits, candidates.state, candidates.taste, candidates.owner, candidates.item_index
    )
    return probabilities


def by_formula(strategy: Strategy, candidates: Candidates, terms: RunGraph, weights: FormulaWeights) -> Floats:
    """For the candidates of one request."""
    scores = formula_scores(strategy if len(candidates.bought) else "popular", parts_of(candidates, terms), weights)
    if strategy != "popular" and len(candidates.cart.owner):
        # An item that always goes with the cart gains as much as the best item has.
        scores += np.minimum(candidates.cart_pull, 1) * scores.max(initial=0)
    return scores


class Parts(NamedTuple):
    """One request's candidates, by each ingredient of a formula."""

    network: Floats
    personal_rate: Floats
    collective_rate: Floats
    mpg: Floats
    share_of_own_baskets: Floats
    popularity: Floats


def parts_of(candidates: Candidates, terms: RunGraph) -> Parts:
    parts = Parts(*np.zeros((len(Parts._fields), len(candidates.owner)), np.float32))
    parts.popularity[:] = candidates.shop.market.popularity(candidates.market_rows)
    if len(candidates.bought):
        own, when, item_index = candidates.own, candidates.timing, candidates.item_index
        parts.network[:], _ = terms(candidates.state[candidates.owner], item_index)
        parts.personal_rate[own] = empg.personal_rate(when)
        parts.collective_rate[own] = empg.collective_rate(when, candidates.baskets, candidates.figures[:, own])
        parts.mpg[own] = empg.mpg_rate(when, *candidates.vocabulary.tables.gamma_prior[item_index[own]].T)
        parts.share_of_own_baskets[own] = when.k / candidates.baskets
    return parts


def formula_scores(strategy: Strategy, parts: Parts, weights: FormulaWeights) -> Floats:
    if strategy == "popular":
        return parts.popularity
    scores: Floats = _POPULARITY_WEIGHT * parts.popularity
    if strategy in ("hybrid", "hybrid_mpg", "prmnbr"):
        scores += parts.network
    if strategy in ("hybrid", "empg"):
        rate = empg.empg_rate(parts.personal_rate, parts.collective_rate, weights.empg_threshold)
        scores += rate * (weights.empg_weight if strategy == "hybrid" else 1)
    if strategy == "hybrid":
        # Eq. 8's PA_all as it is now, and for every item: the network knows only what sold before it was trained.
        scores += weights.live_weight * parts.popularity
    if strategy in ("hybrid_mpg", "mpg"):
        scores += parts.mpg * (weights.mpg_weight if strategy == "hybrid_mpg" else 1)
    if strategy == "frequency":
        scores += parts.share_of_own_baskets
    return scores
