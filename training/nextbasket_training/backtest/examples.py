"""A few real customers' lists, beside what they bought."""

from collections.abc import Container, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from nextbasket.customers.baskets import to_datetime
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.predictions import Predictions
from nextbasket_training.backtest.results import BASELINE
from nextbasket_training.metrics import ndcg

# By the share of orders that the model predicted worse, so that the report does not show only its best.
_CASES = {"A good case": 0.9, "A typical case": 0.5, "A poor case": 0.1}


class Product(NamedTuple):
    name: str
    hit: bool  # both suggested and bought


class Example(NamedTuple):
    case: str
    customer: str
    earlier_orders: int
    time: datetime
    bought: list[Product]
    suggested: list[Product]
    most_bought: list[Product]


def examples(
    predictions: Predictions, strategy: str, k: int, min_history: int, items: Sequence[ItemFacts]
) -> list[Example]:
    names = {item.item_id: item.name for item in items if item.name}
    scores = ndcg(predictions.hits(strategy, k), predictions.sizes)
    worst_first = [n for n in np.argsort(scores, kind="stable") if predictions.events[n].earlier >= min_history]

    def products(item_ids: Iterable[str], hits: Container[str]) -> list[Product]:
        return [Product(names.get(item_id, item_id), item_id in hits) for item_id in item_ids]

    found = {}
    for case, share in _CASES.items():
        position = worst_first[int(share * len(worst_first))]
        event = predictions.events[position]
        ours, theirs = (
            [item.item_id for item in predictions.lists[name][position][:k]] for name in (strategy, BASELINE)
        )
        found[position] = Example(
            case=case,
            customer=_without_address(event.user_id),
            earlier_orders=event.earlier,
            time=to_datetime(event.basket.timestamp_us),
            bought=sorted(products(event.basket.items, ours), key=lambda product: not product.hit),
            suggested=products(ours, event.basket.items),
            most_bought=products(theirs, event.basket.items),
        )
    return list(found.values())


def _without_address(user_id: str) -> str:
    """A report gets passed around, so it holds nobody's email address."""
    return f"{user_id[:2]}…@…" if "@" in user_id else user_id
