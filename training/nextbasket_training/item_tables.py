"""What is counted about each item from the training baskets and the catalogue."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import svds

from nextbasket.arrays import Doubles, Floats, Indices
from nextbasket.customers.statistics import clock
from nextbasket.scoring.correlation import Neighbours
from nextbasket.scoring.empg import MONTH_SECONDS
from nextbasket.scoring.tables import WORD_CODES
from nextbasket_training.corpus import Corpus
from nextbasket_training.timeline import Event

CORRELATED_ITEMS, COMPANION_ITEMS, TASTE_WIDTH, NAME_WORDS = 10, 32, 32, 4
_BLOCK_ITEMS, _LOYALTY_BASKETS = 500, 200_000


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


def gamma_priors(corpus: Corpus, rows: Indices) -> Floats:
    """MPG's Gamma(a, β) over buyers' repurchases a month, by moments. The last row pools all items."""
    lines = corpus.baskets[rows].tocoo()
    items, months = len(corpus.item_ids), corpus.time_s[rows][lines.row] / MONTH_SECONDS
    users = corpus.user[rows][lines.row]
    pairs, first, counts = np.unique(users * items + lines.col, return_index=True, return_counts=True)
    exposure = np.maximum(months.max() - months[first], 0.25)

    def summed(values: NDArray[np.floating]) -> Doubles:
        """By item, with the store as a few buyers more, and then the store alone."""
        sums: Doubles = np.append(np.bincount(pairs % items, values, items), 0) + 5 * values.mean()
        return sums

    repeats = counts - 1.0
    mean = (summed(repeats) + 0.01) / summed(exposure)
    # A Poisson count's E[n (n − 1)] is (rate × exposure)², which frees the rates' variance of sampling noise.
    variance = np.maximum(summed(repeats * (repeats - 1)) / summed(exposure**2) - mean**2, mean**2 / 10)
    return np.stack([mean**2 / variance, mean / variance], axis=1).astype(np.float32)


def tastes(corpus: Corpus, rows: Indices, seed: int) -> Floats:
    """The leading singular vectors of users × items, with both sides' popularity damped."""
    lines = corpus.baskets[rows].tocoo()
    bought = sp.csr_array(
        (lines.data, (corpus.user[rows][lines.row], lines.col)), (corpus.user[-1] + 1, lines.shape[1])
    ).log1p()
    bought = (
        sp.diags_array((bought.sum(axis=1) + 5) ** -0.5) @ bought @ sp.diags_array((bought.sum(axis=0) + 10) ** -0.5)
    )
    # ARPACK finds fewer vectors than the shorter side has, so a tiny shop gains empty rows and columns.
    bought.resize(np.maximum(bought.shape, TASTE_WIDTH + 1))
    _, strengths, by_item = svds(bought, TASTE_WIDTH, tol=1e-3, random_state=seed, return_singular_vectors="vh")
    vectors = (by_item.T * strengths)[: len(corpus.item_ids), np.argsort(-strengths)]
    return np.pad(vectors, ((0, 1), (0, 0))).astype(np.float32)


def rhythms(corpus: Corpus, rows: Indices) -> Floats:
    """The mean `clock` of an item's sales less that of all sales, shrunk toward zero."""
    baskets, clocks = corpus.baskets[rows], np.array([clock(time_s) for time_s in corpus.time_s[rows]])
    clocks -= np.average(clocks, axis=0, weights=baskets.sum(axis=1))
    return np.pad(baskets.T @ clocks / (baskets.sum(axis=0)[:, None] + 100), ((0, 1), (0, 0))).astype(np.float32)


def loyalties(events: Sequence[Event], group_of: Mapping[str, str | None]) -> dict[str | None, Doubles]:
    """Of each group's purchases, the shares repeated in the next basket, within five, and within five of a first.

    Each is the log of its ratio to the store's, shrunk toward zero.
    """
    users: defaultdict[str, list[Collection[str]]] = defaultdict(list)
    for event in events[-_LOYALTY_BASKETS:]:
        users[event.user_id].append(event.basket.items.keys())
    kinds: Counter[tuple[str | None, bool, bool, bool]] = Counter()
    for baskets in users.values():
        seen: set[str] = set()
        for n, basket in enumerate(baskets[:-1]):
            soon = set().union(*baskets[n + 1 : n + 6])
            kinds.update((group_of.get(item), item in baskets[n + 1], item in soon, item in seen) for item in basket)
            seen.update(basket)
    counts: defaultdict[str | None, Doubles] = defaultdict(lambda: np.zeros((2, 3)))  # repeated, and chances
    for (group, at_once, within_five, again), lines in kinds.items():
        counts[group] += lines * np.array([[at_once, within_five, within_five and not again], [1, 1, not again]])
    repeated, chances = sum(counts.values(), np.ones((2, 3)))
    store = repeated / chances
    return {name: np.log((own[0] / store + 30) / (own[1] + 30)) for name, own in counts.items() if name}


def name_words(names: Sequence[str | None]) -> tuple[NDArray[np.int16], Floats]:
    """Each name's rarest words among those that another name shares, as codes and as TF-IDF weights."""
    texts = [sorted(set(re.findall(r"\w+", (name or "").casefold()))) for name in names]
    counts = Counter(word for words in texts for word in words)
    code = {word: rank % WORD_CODES for rank, (word, count) in enumerate(counts.most_common()) if count > 1}
    codes, weights = (np.zeros((len(names), NAME_WORDS if code else 0), kind) for kind in (np.int16, np.float32))
    for row, words in enumerate(texts):
        if telling := sorted(filter(code.__contains__, words), key=counts.__getitem__)[:NAME_WORDS]:
            codes[row, : len(telling)] = [code[word] for word in telling]
            weights[row, : len(telling)] = [counts[word] for word in telling]
    weights = np.log(len(names) / np.maximum(weights, 1)) * (weights > 0)
    return codes, weights / np.sqrt((weights**2).sum(axis=1, keepdims=True) + 1)


def _no_neighbours(items: int, width: int) -> Neighbours:
    return Neighbours(np.full((items + 1, width), items, np.int32), np.zeros((items + 1, width), np.float32))


def _keep_strongest(table: Neighbours, item: int, others: Indices, weights: Doubles) -> None:
    best = np.argsort(-weights, kind="stable")[: table.weight.shape[1]]
    best = best[weights[best] > 0]
    table.item_index[item, : len(best)], table.weight[item, : len(best)] = others[best], weights[best]
