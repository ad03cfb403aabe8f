"""The rules stage turns scores into lists. It decides their order and members, and changes no score."""

from typing import Literal, NamedTuple

from nextbasket.arrays import Floats, Indices
from nextbasket.limits import MAX_K
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.query import Strategy
from nextbasket.scoring.ranking import ranked, size_by_f1

_BOUGHT_ITEMS_ONLY: tuple[Strategy, ...] = ("empg", "mpg", "frequency")  # for these, any other item is a fallback


class Listing(NamedTuple):
    positions: Indices  # among the candidates, best first
    source: Literal["personal", "popular"]


def listings(candidates: Candidates, scores: Floats, strategy: Strategy, usual_basket_size: float) -> list[Listing]:
    """One for each request."""
    orders = ranked(scores, candidates.owner, candidates.eligible, len(candidates.queries))
    have_baskets, lists = (candidates.habits["baskets"] > 0).tolist(), []
    for number, (query, order, has_baskets) in enumerate(zip(candidates.queries, orders, have_baskets, strict=True)):
        if not query.fallback and strategy != "popular" and (not has_baskets or strategy in _BOUGHT_ITEMS_ONLY):
            order = order[(order < len(candidates.bought)) | (candidates.cart_pull[order] > 0)]
        personal = strategy != "popular" and (has_baskets or bool(candidates.cart_pull[order].any()))
        if (k := query.k) is None:
            k = size_by_f1(scores[order[:MAX_K]], _items_to_come(candidates, number, usual_basket_size))
        lists.append(Listing(order[:k], "personal" if personal else "popular"))
    return lists


def _items_to_come(candidates: Candidates, request: int, usual_basket_size: float) -> float:
    """What is expected beyond the cart: the customer's recent mean, shrunk toward the store's."""
    habits = candidates.habits[request]
    whole = float((habits["recent_lines"] + usual_basket_size) / (habits["recent_baskets"] + 1))
    return max(whole - float(candidates.cart.sizes[request]), whole / 2)
