"""The write side of a model: runs the network over customers' last baskets, and completes their profiles."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Indices, Records
from nextbasket.customers.pages import at_hand
from nextbasket.customers.profile import SUGGESTION, TERMS, Encoding, Profile, assemble, divide, embedding_type, joined
from nextbasket.customers.statistics import FADE_RATES, FIXED_POINT, RECENT, Statistics, item_keys
from nextbasket.model.bundle import Network
from nextbasket.scoring.correlation import Neighbours, spread_entries
from nextbasket.scoring.ranking import top_cells

SUGGESTED_BY_NETWORK, SUGGESTED_BY_NEIGHBOURS = 12, 20
TERM_FLOOR = 1e-5
_ALIGNED_ROWS = 8  # so many rows of float32 fill whole vector registers
PROFILES_AT_ONCE = 16  # under two milliseconds; more would leave the processor's cache


class _Rows(NamedTuple):
    """Several users' rows, laid flat."""

    rows: Records
    owner: Indices
    item_index: Indices
    baskets_since: Indices


class Encoder:
    """Uses nothing of the live shop, so a profile depends on the history and the model alone."""

    def __init__(self, network: Network, tag: bytes) -> None:
        self.network, self._tag = network, tag
        tables = network.tables
        self.unknown = tables.unknown
        self.correlation = Neighbours(tables.correlation_index, tables.correlation_weight)
        self.companions = Neighbours(tables.companion_index, tables.companion_weight)
        keys = item_keys(item.item_id for item in network.items[: self.unknown])
        self._by_key = keys.argsort()
        self._keys = keys[self._by_key]
        self._embedding = embedding_type(tables.output.shape[1], tables.taste.shape[1])
        self._ago = np.arange(network.window, dtype=np.uint32)[::-1, None]

    def profiles(self, users: Sequence[Statistics]) -> list[Profile]:
        """Each user has a basket. No sum runs across users, so a profile is the same in any batch."""
        starts = range(0, len(users), PROFILES_AT_ONCE)
        return [profile for start in starts for profile in self._profiles(users[start : start + PROFILES_AT_ONCE])]

    def _profiles(self, users: Sequence[Statistics]) -> list[Profile]:
        heads, tails = zip(*map(divide, users), strict=True)
        baskets = np.array([user.habits.baskets for user in users], np.intp)
        head = self._flat(heads, baskets)
        bought = self._flat([at_hand(user).rows for user in users], baskets) if any(map(len, tails)) else head
        states, logits = self._encode(bought, baskets)

        interest = np.sqrt(head.rows["sums"][:, RECENT] * np.exp2(FADE_RATES[RECENT, 0] * head.baskets_since))
        interest = interest.astype(np.float32) / FIXED_POINT**0.5
        head_bounds = head.owner.searchsorted(np.arange(len(users) + 1))
        item_tastes = self.network.tables.taste.take(head.item_index, axis=0) * interest[:, None]
        tastes = np.add.reduceat(item_tastes, head_bounds[:-1])
        tastes /= np.sqrt((tastes * tastes).sum(axis=1, keepdims=True)) + 1e-9
        votes = self.companions.spread(head.owner, head.item_index, interest, len(users))
        head_votes = votes[head.owner, head.item_index]
        owner, item_index, suggested_votes = _suggest(logits, votes, bought)

        correlation = self._correlation_terms(
            states, np.concatenate([owner, head.owner + len(users)]), np.concatenate([item_index, head.item_index])
        )
        terms = np.empty(len(correlation), TERMS)
        terms["correlation"] = np.log1p(correlation / TERM_FLOOR)
        terms["neighbours"] = np.log1p(np.concatenate([suggested_votes, head_votes]) / TERM_FLOOR)
        suggestions, embeddings = np.empty(len(owner), SUGGESTION), np.empty((len(users), 1), self._embedding)
        suggestions["item_index"], suggestions["terms"] = item_index, terms[: len(owner)]
        embeddings["state"], embeddings["taste"] = states[:, None], tastes[:, None]
        own_suggestions = _parts(suggestions, owner.searchsorted(np.arange(len(users) + 1)))
        encodings = map(Encoding, embeddings, own_suggestions, _parts(terms[len(owner) :], head_bounds))
        return [
            assemble(user.habits, head_rows, tail_rows, self._tag, encoding)
            for user, head_rows, tail_rows, encoding in zip(users, heads, tails, encodings, strict=True)
        ]

    def _correlation_terms(self, states: Floats, run: Indices, item_index: Indices) -> Floats:
        """`run` numbers each user's suggestions and then each user's rows, so that it wraps around `states`.

        ONNX Runtime rounds a row's sum by where the row lies in memory. Each run is therefore padded to start on an
        aligned row, as it would alone.
        """
        padding = -np.bincount(run) % _ALIGNED_ROWS
        place = np.arange(len(run)) + (padding.cumsum() - padding).take(run)
        padded_run, padded_index = np.zeros((2, place[-1] + 1), np.intp)
        padded_run[place], padded_index[place] = run, item_index
        _, correlation = self.network.terms(states.take(padded_run, axis=0, mode="wrap"), padded_index)
        wanted: Floats = correlation.take(place)
        return wanted

    def _flat(self, users: Sequence[Records], baskets: Indices) -> _Rows:
        rows = joined(users)
        owner = np.arange(len(users)).repeat([len(each) for each in users])
        nearest = self._keys.searchsorted(rows["key"])
        found = self._keys.take(nearest, mode="clip") == rows["key"]
        item_index = np.where(found, self._by_key.take(nearest, mode="clip"), self.unknown)
        return _Rows(rows, owner, item_index, baskets.take(owner) - rows["last_basket"])

    def _encode(self, bought: _Rows, baskets: Indices) -> list[Floats]:
        """The network's output after the last `window` baskets, which the rows' bit patterns hold."""
        window = self.network.window
        last = np.arange(len(baskets)) * window + np.minimum(baskets, window) - 1
        recent = ((bought.baskets_since < window) & (bought.item_index < self.unknown)).nonzero()[0]
        step, line = (bought.rows["pattern"][recent] << bought.baskets_since[recent] >> self._ago & 1).nonzero()
        line = recent.take(line)
        basket = last.take(bought.owner.take(line)) + step - (window - 1)
        # One line of the unknown item, whose weights are zero, keeps the arrays from being empty.
        lines = np.append(basket, 0), np.append(bought.item_index.take(line), self.unknown)
        return self.network.encode(*lines, *spread_entries(*lines, self.correlation), last)


def _suggest(logits: Floats, votes: Floats, bought: _Rows) -> tuple[Indices, Indices, Floats]:
    """Owners, items and their votes: the network's best of the items not bought, then the neighbours'."""
    scored = bought.item_index < logits.shape[1]
    logits[bought.owner[scored], bought.item_index[scored]] = -np.inf
    by_network = owners, items = top_cells(logits, SUGGESTED_BY_NETWORK, above=-np.inf)
    their_votes = votes[by_network]
    votes[by_network] = votes[bought.owner, bought.item_index] = 0
    by_neighbours = more_owners, more_items = top_cells(votes, SUGGESTED_BY_NEIGHBOURS, above=0)
    owner, item_index = np.concatenate([owners, more_owners]), np.concatenate([items, more_items])
    amounts, order = np.concatenate([their_votes, votes[by_neighbours]]), owner.argsort(kind="stable")
    return owner.take(order), item_index.take(order), amounts.take(order)


def _parts(values: Records, bounds: Indices) -> list[Records]:
    return [values[start:stop] for start, stop in pairwise(bounds.tolist())]
