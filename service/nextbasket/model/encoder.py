"""The write side of a model: runs the network over a user's last baskets, and packs its outlook into their profile.

outlook = state | taste | a SUGGESTION per item suggested | the terms of each head row
"""

import numpy as np

from nextbasket.core.correlation import Neighbours, spread_entries
from nextbasket.core.pages import at_hand
from nextbasket.core.profile import Profile, assemble, divide
from nextbasket.core.statistics import FADE_RATES, FIXED_POINT, RECENT, Array, Statistics, item_keys
from nextbasket.model.bundle import Network

SUGGESTED_BY_NETWORK, SUGGESTED_FROM = 12, 2_500  # among this many best sellers: the whole table is slow to scan
SUGGESTED_BY_NEIGHBOURS = 20
TERMS = np.dtype(("<f2", (2,)))  # logs of the α-weighted correlation term and of the neighbours' vote
SUGGESTION = np.dtype([("item_index", "<u4"), ("terms", TERMS)])
TERM_FLOOR = 1e-5


class Encoder:
    """Uses nothing of the live shop, so a profile depends on the history and the model alone."""

    def __init__(self, network: Network, tag: bytes) -> None:
        self.network, self._tag = network, tag
        tables = network.tables
        self.unknown = len(tables.output) - 1
        self.correlation = Neighbours(tables.correlation_index, tables.correlation_weight)
        self.companions = Neighbours(tables.companion_index, tables.companion_weight)
        keys = item_keys(item.item_id for item in network.items[: self.unknown])
        self._by_key = keys.argsort()
        self._keys = keys[self._by_key]
        self._steps = np.arange(network.window, dtype=np.uint32)

    def profile(self, statistics: Statistics) -> Profile:
        head, tail = divide(statistics)
        statistics = at_hand(statistics)
        bought = self.item_index(statistics.rows["key"])
        in_head = self.item_index(head["key"]) if len(tail) else bought
        state = self.state(statistics, bought)

        since = statistics.habits.baskets - head["last_basket"]
        interest = np.sqrt(head["sums"][:, RECENT] * np.exp2(FADE_RATES[RECENT, 0] * since) / FIXED_POINT)
        votes = self.companions.spread(in_head, interest)
        taste = interest @ self.network.tables.taste.take(in_head, axis=0)
        taste /= np.sqrt(taste @ taste) + 1e-9
        logits = self.logits(state, min(SUGGESTED_FROM, self.unknown))
        logits[bought[bought < len(logits)]] = -np.inf
        by_network = top(logits, SUGGESTED_BY_NETWORK, above=-np.inf)
        unbought_votes = votes.astype(np.float32)
        unbought_votes[bought] = unbought_votes[by_network] = 0
        suggested = np.concatenate([by_network, top(unbought_votes, SUGGESTED_BY_NEIGHBOURS, above=0)])

        item_index = np.concatenate([suggested, in_head])
        _, correlation = self.network.terms(state[None].repeat(len(item_index), axis=0), item_index)
        terms = np.log1p(np.array([correlation, votes[item_index]]).T / TERM_FLOOR).astype(TERMS.base)
        suggestions = np.empty(len(suggested), SUGGESTION)
        suggestions["item_index"], suggestions["terms"] = suggested, terms[: len(suggested)]
        outlook = (
            np.concatenate([state, taste]).astype("<f2").tobytes()
            + suggestions.tobytes()
            + terms[len(suggested) :].tobytes()
        )
        return assemble(statistics.habits, head, tail, self._tag, outlook)

    def item_index(self, keys: Array) -> Array:
        nearest = self._keys.searchsorted(keys)
        found = self._keys.take(nearest, mode="clip") == keys
        return np.where(found, self._by_key.take(nearest, mode="clip"), self.unknown)

    def state(self, statistics: Statistics, item_index: Array) -> Array:
        """The network's output after the last `window` baskets, which the rows' bit patterns hold."""
        baskets, rows = int(statistics.habits.baskets), statistics.rows
        length = min(baskets, self.network.window)
        recent = ((rows["last_basket"] > baskets - length) & (item_index < self.unknown)).nonzero()[0]
        patterns = rows["pattern"][recent] << (baskets - rows["last_basket"][recent])
        step, line = (patterns >> self._steps[:length][::-1, None] & 1).nonzero()
        # One line of the unknown item, whose weights are zero, keeps the arrays from being empty.
        lines = np.concatenate([step, [0]]), np.concatenate([item_index[recent[line]], [self.unknown]])
        (states,) = self.network.encode(*lines, *spread_entries(*lines, self.correlation))
        state: Array = states[length - 1]
        return state

    def logits(self, state: Array, items: int) -> Array:
        """Of the first items, which are the best sellers."""
        logits: Array = self.network.tables.output[:items] @ state
        return logits


def top(values: Array, count: int, above: float) -> Array:
    """The positions of at most `count` greatest values, in order of position."""
    floor = above
    groups = max(256, 2 * count)
    if len(values) >= 2 * groups:
        # The greatest value in each of `count` groups lies above this, and it leaves few others to sort.
        floor = max(
            np.sort(values[: len(values) // groups * groups].reshape(-1, groups).max(axis=0))[-count - 1], above
        )
    positions = (values > floor).nonzero()[0]
    return np.sort(positions[(-values[positions]).argsort(kind="stable")[:count]])
