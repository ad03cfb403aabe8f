"""Chooses what to score: the user's items, the model's suggestions, the cart's companions and the best sellers."""

from collections.abc import Sequence

import numpy as np

from nextbasket.core.baskets import SECOND_US
from nextbasket.core.candidates import Candidates
from nextbasket.core.filters import allowed_rows, best_sellers
from nextbasket.core.item_table import grown
from nextbasket.core.limits import MAX_K
from nextbasket.core.profile import HEAD_ROWS, Request, head_parts, pack, strongest
from nextbasket.core.shop import Shop
from nextbasket.core.statistics import NO_STATISTICS, ROW, Array, Habits
from nextbasket.model.encoder import SUGGESTION, TERMS, Encoder, top
from nextbasket.model.vocabulary import Vocabulary

BEST_SELLERS = 100
COMPANIONS = 32
NETWORK_CANDIDATES = 300
_NO_BASKETS = head_parts(pack(NO_STATISTICS).head)


class Gatherer:
    def __init__(self, encoder: Encoder, shop: Shop) -> None:
        self._encoder, self._shop = encoder, shop
        self.vocabulary = Vocabulary(encoder.network, shop.items)
        self._state_width = encoder.network.tables.output.shape[1]
        self._no_state = bytes(2 * (self._state_width + encoder.network.tables.taste.shape[1]))
        self._taken: Array = np.zeros(0, bool)

    def gather(self, requests: Sequence[Request], exhaustive: bool = False) -> Candidates:
        """`exhaustive` adds every item bought and the network's best, for the strategies that are defined by them.

        Raises KeyError where a profile holds an item that the shop has not heard of.
        """
        shop, state_size = self._shop, len(self._no_state)
        usual_sellers = best_sellers(shop, None, BEST_SELLERS, MAX_K)
        habits, bought, bought_terms, states, suggestions, others, filters = [], [], [], [], [], [], []
        for number, request in enumerate(requests):
            habit, rows, outlook = head_parts(request.head) if request.head else _NO_BASKETS
            outlook = outlook or self._no_state + bytes(len(rows) // ROW.itemsize * TERMS.itemsize)
            terms_start = len(outlook) - len(rows) // ROW.itemsize * TERMS.itemsize
            state, terms, offered = outlook[:state_size], outlook[terms_start:], usual_sellers
            allowed = allowed_rows(shop, request)
            if allowed is not None:
                filters.append((number, allowed))
                offered = best_sellers(shop, allowed, BEST_SELLERS, request.query.k or BEST_SELLERS // 2)
            if request.tail and (exhaustive or request.query.narrow):
                more = (
                    request.tail
                    if exhaustive or allowed is None
                    else self._from_tail(request.tail, habit, rows, allowed)
                )
                rows, terms = rows + more, terms + bytes(len(more) // ROW.itemsize * TERMS.itemsize)
            if request.query.cart or exhaustive:
                offered = self._widened(offered, request.query.cart, state if exhaustive else None, allowed)
            habits.append(habit)
            bought.append(rows)
            bought_terms.append(terms)
            states.append(state)
            suggestions.append(outlook[state_size:terms_start])
            others.append(offered)

        own, suggested = np.frombuffer(b"".join(bought), ROW), np.frombuffer(b"".join(suggestions), SUGGESTION)
        sizes = [len(part) // ROW.itemsize for part in bought] + [
            len(part) // SUGGESTION.itemsize for part in suggestions
        ]
        owner = np.repeat([*range(len(requests))] * 3, sizes + [len(part) for part in others])
        item_rows = np.concatenate(
            [shop.items.find(own["key"]), self.vocabulary.rows[suggested["item_index"]], *others]
        )
        personal = len(own) + len(suggested)
        kept = self._first_mentions(owner * len(shop.items) + item_rows, personal, len(requests))
        owner, item_rows = owner[kept], item_rows[kept]

        model_terms = np.zeros((2, len(owner)), np.float32)
        model_terms[:, : len(own)] = np.frombuffer(b"".join(bought_terms), TERMS).T
        model_terms[:, len(own) : personal] = suggested["terms"].T
        vectors = np.frombuffer(b"".join(states), "<f2").reshape(len(requests), -1)
        words, word_weights = self.vocabulary.words(item_rows)
        candidates = Candidates(
            at_s=np.array([request.query.at_us / SECOND_US for request in requests]),
            habits=np.frombuffer(b"".join(habits), "<f8").reshape(len(requests), -1),
            state=vectors[:, : self._state_width].astype(np.float32),
            taste=vectors[:, self._state_width :].astype(np.float32),
            cart_size=np.zeros(len(requests)),
            bought=own,
            owner=owner,
            rows=item_rows,
            item_index=self.vocabulary.item_index(item_rows),
            category=self.vocabulary.category(item_rows),
            words=words,
            word_weights=word_weights,
            eligible=~shop.catalogue.hidden.take(item_rows),
            figures=shop.market.figures(item_rows),
            terms=model_terms,
            cart=np.zeros((3, len(owner)), np.float32),
        )
        for number, allowed in filters:
            mine = (owner == number).nonzero()[0]
            candidates.eligible[mine] = allowed[item_rows[mine]]
            if cart := requests[number].query.cart:
                self._weigh_cart(candidates, number, mine, shop.items.known(set(cart)))
        return candidates

    def _first_mentions(self, cells: Array, personal: int, requests: int) -> Array:
        """Drops the shop's offers that a profile already holds."""
        self._taken = grown(self._taken, requests * len(self._shop.items))
        self._taken[cells[:personal]] = True
        kept: Array = ~self._taken.take(cells)
        self._taken[cells[:personal]] = False
        kept[:personal] = True
        return kept

    def _from_tail(self, tail: bytes, habits: bytes, head: bytes, allowed: Array) -> bytes:
        """The strongest allowed rows of the tail, in place of those of the head that the filters refuse."""
        find, rows = self._shop.items.find, np.frombuffer(tail, ROW)
        room = HEAD_ROWS - int(np.count_nonzero(allowed[find(np.frombuffer(head, ROW)["key"])]))
        rows = rows.compress(allowed[find(rows["key"])])
        return rows.compress(strongest(rows, Habits(*np.frombuffer(habits, "<f8")), room)).tobytes()

    def _widened(self, offered: Array, cart: tuple[str, ...], state: bytes | None, allowed: Array | None) -> Array:
        rows, parts = self.vocabulary.rows, [offered]
        if cart:
            item_index = self.vocabulary.item_index(self._shop.items.known(sorted(set(cart))))
            table = self._encoder.companions
            order = (-table.weight[item_index]).ravel().argsort(kind="stable")[:COMPANIONS]
            companions = table.item_index[item_index].ravel()[order]
            parts.append(rows[companions[companions < self._encoder.unknown]])
        if state and state != self._no_state:
            logits = self._encoder.logits(np.frombuffer(state, "<f2", self._state_width).astype(np.float32))[:-1]
            logits[self._shop.catalogue.hidden[rows] if allowed is None else ~allowed[rows]] = -np.inf
            parts.append(rows[top(logits, NETWORK_CANDIDATES, above=-np.inf)])
        return np.fromiter(dict.fromkeys(np.concatenate(parts).tolist()), np.intp)

    def _weigh_cart(self, candidates: Candidates, number: int, mine: Array, cart_rows: Array) -> None:
        if not len(cart_rows):
            return
        candidates.cart_size[number] = len(cart_rows)
        item_index = np.sort(self.vocabulary.item_index(cart_rows))
        votes = self._encoder.companions.spread(item_index, np.ones(len(item_index)))
        candidates.cart[0, mine] = votes[candidates.item_index[mine]]

        # How much of the cart each of the user's last 32 baskets held, averaged over those that held the candidate.
        own = mine[mine < len(candidates.bought)]
        bought = candidates.bought.take(own)
        patterns = bought["pattern"] << (int(candidates.habits[number, 0]) - bought["last_basket"])
        held = np.unpackbits(patterns.view(np.uint8)).reshape(len(own), 32).astype(np.float32)
        overlap = (candidates.rows[own, None] == cart_rows).any(axis=1) @ held
        candidates.cart[1, own] = held @ overlap**2 / (overlap @ overlap + 1)

        in_cart = np.bincount(self.vocabulary.category(cart_rows), minlength=self.vocabulary.categories)
        in_cart[0] = 0
        candidates.cart[2, mine] = in_cart[candidates.category[mine]] / len(cart_rows)
