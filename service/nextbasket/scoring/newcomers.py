"""An item that has never sold is scored as if it were a similar one that has."""

import re
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Indices
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.figures import FIGURES
from nextbasket.shop.shop import Shop

_BUYERS = FIGURES.index("buyers")
_NAMES_COMPARED = 200  # of the peers' best sellers
_WORD = re.compile(r"[^\W\d]{3,}")


class _Peers(NamedTuple):
    """The items of a group, of a category or of the whole shop that have sold, best sellers first."""

    rows: list[int]
    words: list[set[str]]
    typical: int  # the row of the median seller, where those that never sold count as the last that did


class StandIns(NamedTuple):
    market_rows: Indices  # whose store-wide figures each item takes
    figures: Floats  # (FIGURES, items)
    bundle_index: Indices


class Newcomers:
    def __init__(self, shop: Shop, vocabulary: Vocabulary) -> None:
        self._shop, self._vocabulary = shop, vocabulary
        self._made_for: object = None
        self._peers: dict[int | str | None, _Peers | None] = {}  # by group, by category, and for the whole shop
        self._chosen: dict[int, tuple[int, int]] = {}

    def stand_ins(self, rows: Indices) -> StandIns:
        """A newcomer takes the figures of a typical seller among its peers. Unless the model knows it, it also takes
        what the model knows of the peer whose name is most like its own. Every other item stands for itself."""
        shop, vocabulary = self._shop, self._vocabulary
        bundle_index, figures = vocabulary.bundle_index(rows), shop.market.figures(rows)
        if not len(unsold := (figures[_BUYERS] < 0.5).nonzero()[0]):
            return StandIns(rows, figures, bundle_index)
        if self._made_for != shop.version:
            self._made_for, self._peers, self._chosen = shop.version, {}, {}
        for row in set(rows[unsold].tolist()).difference(self._chosen):
            self._chosen[row] = self._choose(row)
        typical, namesakes = np.array([self._chosen[row] for row in rows[unsold].tolist()]).T
        market_rows, known = rows.copy(), bundle_index[unsold] < vocabulary.unknown
        market_rows[unsold], figures[:, unsold] = typical, shop.market.figures(typical)
        bundle_index[unsold[~known]] = vocabulary.bundle_index(namesakes[~known])
        return StandIns(market_rows, figures, bundle_index)

    def _choose(self, row: int) -> tuple[int, int]:
        """The rows of the typical peer and of the one with the closest name; its own where it has no peer."""
        catalogue = self._shop.catalogue
        (facts,), (group,) = catalogue.of_rows([row]), catalogue.relations.variants.groups_of(np.array([row])).tolist()
        related = (group and self._peers_in(group)) or (facts.category and self._peers_in(facts.category))
        if not (peers := related or self._peers_in(None)):
            return row, row
        words = _words(facts.name)
        likeness = [len(words & other) / (len(words | other) or 1) for other in peers.words]
        if max(likeness) > 0:
            return peers.typical, peers.rows[likeness.index(max(likeness))]
        return (peers.typical, peers.typical) if related else (row, row)

    def _peers_in(self, among: int | str | None) -> _Peers | None:
        if among not in self._peers:
            catalogue, market = self._shop.catalogue, self._shop.market
            if among is None:
                members = market.leaders()
            elif isinstance(among, str):
                members = catalogue.categories.any_of((among,)).nonzero()[0]
            else:
                members = catalogue.relations.variants.members(np.array([among]))
            members = members[self._shop.on_sale(members)]
            sold = market.best(members[market.sold(members)], max(len(members) // 2 + 1, _NAMES_COMPARED)).tolist()
            words = [_words(facts.name) for facts in catalogue.of_rows(sold[:_NAMES_COMPARED])]
            middle = min((len(members) - 1) // 2, len(sold) - 1)
            self._peers[among] = _Peers(sold, words, sold[middle]) if sold else None
        return self._peers[among]


def _words(name: str | None) -> set[str]:
    return set(_WORD.findall((name or "").casefold()))
