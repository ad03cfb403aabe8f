"""Baskets as a sparse matrix over a network's items."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from nextbasket.arrays import Doubles, Indices, Integers
from nextbasket.customers.baskets import SECOND_US
from nextbasket_training.timeline import Event


@dataclass(frozen=True)
class Corpus:
    """One row a basket, user by user and in order."""

    item_ids: list[str]
    baskets: sp.csr_array  # x, over `item_ids`
    position: Indices  # in the timeline
    earlier: Indices  # how many baskets the user had before this one
    sizes: Integers  # with the items that the network does not know
    time_s: Doubles

    @property
    def user(self) -> Indices:
        return np.cumsum(self.earlier == 0)


def best_sellers(events: Sequence[Event]) -> list[str]:
    counts = Counter(item_id for event in events for item_id in event.basket.items)
    return sorted(counts, key=lambda item_id: (-counts[item_id], item_id))


def corpus_of(events: Sequence[Event], item_ids: list[str]) -> Corpus:
    index = {item_id: n for n, item_id in enumerate(item_ids)}
    position = sorted(range(len(events)), key=lambda n: events[n].user_id)
    ordered = [events[n] for n in position]
    rows = [sorted(index[item] for item in event.basket.items if item in index) for event in ordered]
    columns = np.fromiter((column for row in rows for column in row), np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    return Corpus(
        item_ids,
        sp.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), len(item_ids))),
        np.array(position),
        np.array([event.earlier for event in ordered]),
        np.array([len(event.basket.items) for event in ordered]),
        np.array([event.basket.timestamp_us / SECOND_US for event in ordered]),
    )
