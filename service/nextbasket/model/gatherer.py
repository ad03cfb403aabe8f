"""Chooses what to score: the user's items, the model's suggestions, the cart's companions and the best sellers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextbasket.customers.baskets import SECOND_US
from nextbasket.customers.profile import HEAD_ROWS, head_parts, pack, strongest
from nextbasket.customers.statistics import NO_STATISTICS, ROW, Array
from nextbasket.limits import MAX_K
from nextbasket.model.carts import Carts
from nextbasket.model.encoder import SUGGESTION, TERMS, Encoder
from nextbasket.model.vocabulary import Vocabulary
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.filters import allowed_rows, best_sellers
from nextbasket.scoring.ranking import MAX_BATCH, top_cells
from nextbasket.scoring.request import Request
from nextbasket.shop.figures import drop_trends
from nextbasket.shop.shop import Shop

BEST_SELLERS = MAX_K
NETWORK_CANDIDATES = 300
_NO_BASKETS = pack(NO_STATISTICS).head
_NO_ROWS = np.zeros(0, np.intp)
_UNSEEN = np.iinfo(np.int32).max


class _Share(NamedTuple):
    """One request's part of a batch. What came from its profile is still packed."""

    habits: bytes
    bought: bytes
    bought_terms: bytes
    vectors: bytes
    suggestions: bytes
    offered: Array  # item rows
    allowed: Array | None


class Gatherer:
    def __init__(self, encoder: Encoder, shop: Shop) -> None:
        self._output, self._shop = encoder.network.tables.output, shop
        self.vocabulary = Vocabulary(encoder.network, shop.items)
        self._carts = Carts(encoder.companions, self.vocabulary, shop.items)
        self._state_width = self._output.shape[1]
        self._no_vectors = bytes(2 * (self._state_width + encoder.network.tables.taste.shape[1]))
        self._first_place: Array = np.zeros(0, np.int32)

    def gather(self, requests: Sequence[Request], exhaustive: bool = False) -> Candidates:
        """`exhaustive` adds every item bought and the network's best, for the strategies that are defined by them.

        Takes at most `MAX_BATCH`. Raises KeyError where a profile holds an item that the shop has not heard of.
        """
        shop, vocabulary = self._shop, self.vocabulary
        usual_sellers = best_sellers(shop, None, BEST_SELLERS, MAX_K)
        shares = [self._share(request, usual_sellers, exhaustive) for request in requests]
        habits, bought, bought_terms, vectors, suggestions, offered, allowed = zip(*shares, strict=True)
        carts = self._carts.of([request.query.cart for request in requests])

        own, suggested = np.frombuffer(b"".join(bought), ROW), np.frombuffer(b"".join(suggestions), SUGGESTION)
        sizes = [len(part) // ROW.itemsize for part in bought]
        sizes += [len(part) // SUGGESTION.itemsize for part in suggestions] + [len(part) for part in offered]
        owner = (np.arange(len(sizes)) % len(requests)).repeat(sizes)
        rows = np.concatenate([shop.items.find(own["key"]), vocabulary.rows[suggested["item_index"]], *offered])
        if carts:
            owner, rows = map(np.concatenate, zip((owner, rows), self._carts.companions(carts), strict=True))
        eligible = ~shop.catalogue.hidden.take(rows)
        for number, mask in enumerate(allowed):
            if mask is not None:
                mine = (owner == number).nonzero()[0]
                eligible[mine] = mask.take(rows.take(mine))
        kept = eligible & self._first_mentions(rows * MAX_BATCH + owner)
        kept[: len(own)] = True
        suggested_terms = suggested["terms"][kept[len(own) : len(own) + len(suggested)]]
        owner, rows = owner[kept], rows[kept]

        terms = np.zeros((2, len(owner)), np.float32)
        terms[:, : len(own)] = np.frombuffer(b"".join(bought_terms), TERMS).T
        terms[:, len(own) : len(own) + len(suggested_terms)] = suggested_terms.T
        both = np.frombuffer(b"".join(vectors), "<f2").reshape(len(requests), -1)
        words, word_weights = vocabulary.words(rows)
        candidates = Candidates(
            at_s=np.array([request.query.at_us / SECOND_US for request in requests]),
            habits=np.frombuffer(b"".join(habits), "<f8").reshape(len(requests), -1),
            state=both[:, : self._state_width].astype(np.float32),
            taste=both[:, self._state_width :].astype(np.float32),
            cart_size=np.zeros(len(requests), np.float32),
            bought=own,
            owner=owner,
            rows=rows,
            item_index=vocabulary.item_index(rows),
            category=vocabulary.category(rows),
            loyalty=vocabulary.loyalty,
            words=words,
            word_weights=word_weights,
            eligible=eligible[kept],
            figures=shop.market.figures(rows),
            terms=terms,
            cart=np.zeros((3, len(owner)), np.float32),
        )
        if (long_ago := candidates.at_s < shop.market.trends_since_s).any():
            drop_trends(candidates.figures, long_ago[owner])
        if carts:
            self._carts.weigh(carts, candidates)
        return candidates

    def _share(self, request: Request, offered: Array, exhaustive: bool) -> _Share:
        habits, bought, outlook = head_parts(request.head or _NO_BASKETS)
        terms_size = len(bought) // ROW.itemsize * TERMS.itemsize
        outlook = outlook or self._no_vectors + bytes(terms_size)
        query, allowed, vectors_end = request.query, allowed_rows(self._shop, request), len(self._no_vectors)
        vectors, terms_start = outlook[:vectors_end], len(outlook) - terms_size
        terms = outlook[terms_start:]
        if query.mode == "repeat" or query.due_within_days is not None:
            offered = _NO_ROWS
        elif allowed is not None:
            offered = best_sellers(self._shop, allowed, BEST_SELLERS, query.k or BEST_SELLERS // 2)
        if exhaustive and vectors != self._no_vectors:
            offered = np.concatenate([offered, self._networks_best(vectors, allowed)])
        if request.tail and (exhaustive or query.narrow):
            more = request.tail if exhaustive or allowed is None else self._from_tail(request.tail, bought, allowed)
            bought, terms = bought + more, terms + bytes(len(more) // ROW.itemsize * TERMS.itemsize)
        return _Share(habits, bought, terms, vectors, outlook[vectors_end:terms_start], offered, allowed)

    def _first_mentions(self, cells: Array) -> Array:
        if len(self._first_place) < MAX_BATCH * len(self._shop.items):
            self._first_place = np.full(MAX_BATCH * len(self._shop.items) * 5 // 4, _UNSEEN, np.int32)
        places = np.arange(len(cells), dtype=np.int32)
        np.minimum.at(self._first_place, cells, places)
        first: Array = self._first_place.take(cells) == places
        self._first_place.put(cells, _UNSEEN)
        return first

    def _from_tail(self, tail: bytes, head: bytes, allowed: Array) -> bytes:
        """The strongest allowed rows of the tail, in place of those of the head that the filters refuse."""
        find, rows = self._shop.items.find, np.frombuffer(tail, ROW)
        room = HEAD_ROWS - int(np.count_nonzero(allowed[find(np.frombuffer(head, ROW)["key"])]))
        rows = rows.compress(allowed[find(rows["key"])])
        return rows.compress(strongest(rows, room)).tobytes()

    def _networks_best(self, vectors: bytes, allowed: Array | None) -> Array:
        rows = self.vocabulary.rows
        logits = self._output[:-1] @ np.frombuffer(vectors, "<f2", self._state_width).astype(np.float32)
        logits[self._shop.catalogue.hidden[rows] if allowed is None else ~allowed[rows]] = -np.inf
        best: Array = rows[top_cells(logits[None], NETWORK_CANDIDATES, above=-np.inf)[1]]
        return best
