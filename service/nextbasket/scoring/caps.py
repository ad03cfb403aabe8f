"""Limits on how many items of one group, or of one category, a list may hold."""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.scoring.query import Query, Rule
from nextbasket.shop.shop import Shop

NEW_VARIANTS = 1  # of a group in a list, where the query gives no `max_per_group`
_CHUNK = 32  # most lists are full long before their candidates run out


class Taken(NamedTuple):
    places: list[int]  # among the items offered
    passed_over: dict[Rule, int]  # for each cap that refused an item, how many had been taken when it first did


class Caps:
    """Counts the items of one list."""

    def __init__(self, shop: Shop, query: Query) -> None:
        self._shop, self._variants = shop, shop.catalogue.relations.variants
        self._spares_bought = query.max_per_group is None
        self._per_group, self._per_category = query.max_per_group or NEW_VARIANTS, query.max_per_category
        self._in_group: dict[int, int] = {}
        self._in_category: dict[str, int] = {}

    @staticmethod
    def apply_to(shop: Shop, query: Query) -> bool:
        return query.max_per_category is not None or bool(shop.catalogue.relations.variants)

    def take(self, rows: Indices, bought: Mask, count: int) -> Taken:
        """Adds the first `count` of these items that fit. `bought` marks those that the customer has bought."""
        taken, in_group, in_category = Taken([], {}), self._in_group, self._in_category
        groups = self._variants.groups_of(rows)
        if self._spares_bought:
            groups[bought] = 0
        for start in range(0, len(rows), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            labels = self._shop.catalogue.categories.of(rows[chunk]) if self._per_category else [()] * _CHUNK
            for place, (group, categories) in enumerate(zip(groups[chunk].tolist(), labels, strict=False), start):
                if group and in_group.get(group) == self._per_group:
                    taken.passed_over.setdefault("max_per_group", len(taken.places))
                elif categories and self._per_category in map(in_category.get, categories):
                    taken.passed_over.setdefault("max_per_category", len(taken.places))
                else:
                    in_group[group] = in_group.get(group, 0) + 1
                    for category in categories:
                        in_category[category] = in_category.get(category, 0) + 1
                    taken.places.append(place)
                    if len(taken.places) == count:
                        return taken
        return taken

    def fill(self, pool: Mask, count: int) -> Indices:
        """Adds and returns the best sellers that still fit, up to `count`, of the rows that `pool` marks."""
        shop, added = self._shop, list[int]()
        while len(added) < count:
            full_groups = [group for group, held in self._in_group.items() if held == self._per_group]
            full_categories = tuple(name for name, held in self._in_category.items() if held == self._per_category)
            pool[self._variants.members(np.array(full_groups, np.intp))] = False
            if not len(rows := (pool & ~shop.catalogue.categories.any_of(full_categories)).nonzero()[0]):
                break
            rows = shop.market.best(rows, _CHUNK * count)
            pool[rows] = False
            rows = rows[shop.on_sale(rows)]
            added += rows[self.take(rows, np.zeros(len(rows), bool), count - len(added)).places].tolist()
        return np.array(added, np.intp)
