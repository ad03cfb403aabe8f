"""Baskets as a sparse matrix over a network's items, and the tables that are counted from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from nextbasket.core.baskets import SECOND_US
from nextbasket.core.correlation import Neighbours
from nextbasket.core.empg import FLOOR_MONTHS, MONTH_SECONDS
from nextbasket.core.statistics import Array
from nextbasket_training.timeline import Event

CORRELATED_ITEMS, COMPANION_ITEMS = 10, 32
_BLOCK_ITEMS = 500


@dataclass(frozen=True)
class Corpus:
    """One row a basket, user by user and in order."""

    item_ids: list[str]
    baskets: sp.csr_array  # x, over `item_ids`
    position: Array  # in the timeline
    earlier: Array
    sizes: Array  # with the items that the network does not know
    months: Array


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
        np.array([event.basket.timestamp_us / SECOND_US / MONTH_SECONDS for event in ordered]),
    )


def neighbour_tables(baskets: sp.csr_array) -> tuple[Neighbours, Neighbours]:
    """The correlation matrix, and each item's companions in a cart. F is made a block of rows at a time.

    C = D^-½ F D^-½ (Le et al. 2019), where F counts the baskets that hold both items and D holds its row sums.
    A companion's weight is the share of the item's baskets that hold it, beyond what chance would give.
    """
    items = baskets.shape[1]
    by_item, sizes = baskets.T.tocsr(), baskets.sum(axis=1)
    counts = by_item.sum(axis=1)
    scale = 1 / np.sqrt(np.maximum(by_item @ (sizes - 1), 1))
    correlation, companions = (_no_neighbours(items, width) for width in (CORRELATED_ITEMS, COMPANION_ITEMS))
    for start in range(0, items, _BLOCK_ITEMS):
        block = by_item[start : start + _BLOCK_ITEMS] @ baskets
        block.sort_indices()
        for item, begin, end in zip(range(start, items), block.indptr, block.indptr[1:], strict=False):
            others = block.indices[begin:end]
            together = block.data[begin:end] * (others != item)
            _keep_strongest(correlation, item, others, together * scale[item] * scale[others])
            by_chance = counts[others] / (scale[item] ** 2 * counts.sum())
            excess = together - by_chance - np.sqrt(by_chance + 0.5)
            _keep_strongest(companions, item, others, excess / (counts[item] + 5))
    return correlation, companions


def gamma_priors(corpus: Corpus, rows: Array) -> Array:
    """MPG's Gamma(a, β) over buyers' repurchases a month, by moments. The last row pools all items."""
    lines = corpus.baskets[rows].tocoo()
    items, months = len(corpus.item_ids), corpus.months[rows][lines.row]
    users = np.cumsum(corpus.earlier == 0)[rows][lines.row]
    pairs, first, counts = np.unique(users * items + lines.col, return_index=True, return_counts=True)
    exposure = np.maximum(corpus.months[rows].max() - months[first], FLOOR_MONTHS)

    def summed(values: Array) -> Array:
        """By item, with the store as a few buyers more, and then the store alone."""
        return np.append(np.bincount(pairs % items, values, items), 0) + 5 * float(values.mean())

    repeats = counts - 1.0
    mean = (summed(repeats) + 0.01) / summed(exposure)
    # A Poisson count's E[n (n − 1)] is (rate × exposure)², which frees the rates' variance of sampling noise.
    variance = np.maximum(summed(repeats * (repeats - 1)) / summed(exposure**2) - mean**2, mean**2 / 10)
    return np.stack([mean**2 / variance, mean / variance], axis=1).astype(np.float32)


def _no_neighbours(items: int, width: int) -> Neighbours:
    return Neighbours(np.full((items + 1, width), items, np.int32), np.zeros((items + 1, width), np.float32))


def _keep_strongest(table: Neighbours, item: int, others: Array, weights: Array) -> None:
    best = np.argsort(-weights, kind="stable")[: table.weight.shape[1]]
    best = best[weights[best] > 0]
    table.item_index[item, : len(best)], table.weight[item, : len(best)] = others[best], weights[best]
