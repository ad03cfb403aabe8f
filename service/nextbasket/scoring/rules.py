"""The rules stage turns scores into lists. It decides their order and members, and changes no score."""

from typing import Literal, NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Indices, Mask
from nextbasket.limits import MAX_K
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.caps import Caps
from nextbasket.scoring.carts import NO_ROWS
from nextbasket.scoring.query import Rule, Strategy
from nextbasket.scoring.ranking import ranked, size_by_f1
from nextbasket.shop.relations import LEAST_WORTH

_BOUGHT_ITEMS_ONLY: tuple[Strategy, ...] = ("empg", "mpg", "frequency")  # for these, any other item is a fallback


class Listing(NamedTuple):
    positions: Indices  # among the candidates, best first
    source: Literal["personal", "popular"]
    passed_over: dict[Rule, int]  # for each cap that refused an item, the place in the list that it would have had
    refill: Indices  # where the caps left the list short, the rows of other items that fit


def listings(candidates: Candidates, scores: Floats, strategy: Strategy, usual_basket_size: float) -> list[Listing]:
    """One for each request. A boost changes the order; `min_score` and the caps then take items out of it."""
    shop, boosts = candidates.shop, candidates.shop.catalogue.relations.boosts
    worth = boosts.worth(scores, candidates.item_rows) if boosts else scores
    orders = ranked(worth, candidates.owner, candidates.eligible, len(candidates.queries))
    have_baskets, lists = (candidates.habits["baskets"] > 0).tolist(), []
    for number, (query, order, has_baskets) in enumerate(zip(candidates.queries, orders, have_baskets, strict=True)):
        takes_any = query.fallback or strategy == "popular" or (has_baskets and strategy not in _BOUGHT_ITEMS_ONLY)
        if not takes_any:
            order = order[(order < len(candidates.bought)) | (candidates.cart_pull[order] > 0)]
        personal = strategy != "popular" and (has_baskets or bool(candidates.cart_pull[order].any()))
        may_refill = takes_any
        if query.min_score is not None:
            high_enough = scores[order] >= np.float64(query.min_score)  # as the score is reported
            # Where even a best seller falls short, so would the items that sell less.
            may_refill = takes_any and bool(high_enough[order >= len(candidates.bought)].all())
            order = order[high_enough]
        passed_over: dict[Rule, int] = {}
        refill = NO_ROWS
        if Caps.apply_to(shop, query):
            caps = Caps(shop, query)
            positions, passed_over = caps.take(candidates.item_rows, order, len(candidates.bought), query.k or MAX_K)
            order = np.array(positions, np.intp)
            if query.k and len(order) < query.k and passed_over and may_refill:
                refill = caps.fill(_not_yet_scored(candidates, number), query.k - len(order))
        if (k := query.k) is None:
            k = size_by_f1(scores[order[:MAX_K]], _items_to_come(candidates, number, usual_basket_size))
        lists.append(Listing(order[:k], "personal" if personal else "popular", passed_over, refill))
    return lists


def moves(candidates: Candidates, scores: Floats, listing: Listing) -> list[tuple[Rule, ...]]:
    """For each item of a list that is not empty, the rules that moved it."""
    positions, boosts = listing.positions, candidates.shop.catalogue.relations.boosts
    boosted = np.zeros(len(positions), bool)
    if boosts:
        # A boost has moved an item if some rival's worth lies between the item's score and its worth.
        rivals = (candidates.eligible & (candidates.owner == candidates.owner[positions[0]])).nonzero()[0]
        worth = boosts.worth(scores, candidates.item_rows)
        unboosted = scores[positions] + LEAST_WORTH
        crossed = (worth[rivals] > unboosted[:, None]) != (worth[rivals] > worth[positions, None])
        boosted = (crossed & (rivals != positions[:, None])).any(axis=1)
    by_boost: tuple[Rule, ...] = ("boost",)
    return [
        by_boost * moved + tuple(rule for rule, first in listing.passed_over.items() if first <= place)
        for place, moved in enumerate(boosted.tolist())
    ]


def _not_yet_scored(candidates: Candidates, request: int) -> Mask:
    """By item row, what the request's filters allow beyond its candidates."""
    shop, allowed = candidates.shop, candidates.allowed[request]
    pool = ~shop.catalogue.hidden[: len(shop.items)] if allowed is None else allowed.copy()
    pool[candidates.item_rows[candidates.owner == request]] = False
    return pool


def _items_to_come(candidates: Candidates, request: int, usual_basket_size: float) -> float:
    """What is expected beyond the cart: the customer's recent mean, shrunk toward the store's."""
    habits = candidates.habits[request]
    whole = float((habits["recent_lines"] + usual_basket_size) / (habits["recent_baskets"] + 1))
    return max(whole - float(candidates.cart.sizes[request]), whole / 2)
