"""Limits on how many items of one group, or of one category, a list may hold."""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.scoring.query import Query, Rule
from nextbasket.shop.shop import Shop
from nextbasket.shop.variants import NO_GROUP

NEW_VARIANTS = 1  # of a group in a list, where the query gives no `max_per_group`
_CHUNK = 20  # most lists are full long before their candidates run out


class Taken(NamedTuple):
    positions: list[int]
    passed_over: dict[Rule, int]  # for each cap that refused an item, how many had been taken when it first did


class Caps:
    """Counts the items of one list."""

    def __init__(self, shop: Shop, query: Query) -> None:
        self._shop, self._variants = shop, shop.catalogue.relations.variants
        self._spares_bought = query.max_per_group is None
        self._per_group, self._per_category = query.max_per_group or NEW_VARIANTS, query.max_per_category
        self._in_group: dict[int, int] = {}
        self._in_category: dict[str, int] = {}
        self._full_categories: set[str] = set()

    @staticmethod
    def apply_to(shop: Shop, query: Query) -> bool:
        return query.max_per_category is not None or bool(shop.catalogue.relations.variants)

    def take(self, item_rows: Indices, order: Indices, bought: int, count: int) -> Taken:
        """Adds the first `count` items that fit. `order` has positions in `item_rows`, of which the first `bought`
        are items that the customer has bought."""
        positions: list[int] = []
        passed_over: dict[Rule, int] = {}
        in_group, in_category, spared = self._in_group, self._in_category, bought if self._spares_bought else 0
        for start in range(0, len(order), _CHUNK):
            chunk = order[start : start + _CHUNK]
            rows = item_rows.take(chunk)
            labels = self._shop.catalogue.categories.of(rows) if self._per_category else [()] * len(rows)
            groups = self._variants.groups_of(rows).tolist()
            for position, group, categories in zip(chunk.tolist(), groups, labels, strict=True):
                counted = group != NO_GROUP and position >= spared
                if counted and in_group.get(group) == self._per_group:
                    passed_over.setdefault("max_per_group", len(positions))
                elif not self._full_categories.isdisjoint(categories):
                    passed_over.setdefault("max_per_category", len(positions))
                else:
                    positions.append(position)
                    if len(positions) == count:
                        return Taken(positions, passed_over)
                    if counted:
                        in_group[group] = in_group.get(group, 0) + 1
                    for category in categories:
                        in_category[category] = held = in_category.get(category, 0) + 1
                        if held == self._per_category:
                            self._full_categories.add(category)
        return Taken(positions, passed_over)

    def fill(self, pool: Mask, count: int) -> Indices:
        """Adds and returns the best sellers that still fit, up to `count`, of the rows that `pool` marks."""
        shop, added = self._shop, list[int]()
        while len(added) < count:
            full_groups = [group for group, held in self._in_group.items() if held == self._per_group]
            pool[self._variants.members(np.array(full_groups, np.intp))] = False
            if not len(rows := (pool & ~shop.catalogue.categories.any_of(tuple(self._full_categories))).nonzero()[0]):
                break
            rows = shop.market.best(rows, _CHUNK * count)
            pool[rows] = False
            rows = rows[shop.on_sale(rows)]
            added += rows[self.take(rows, np.arange(len(rows)), 0, count - len(added)).positions].tolist()
        return np.array(added, np.intp)
