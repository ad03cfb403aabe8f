"""What each customer has bought of the items on their list, for explanations."""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Indices, Integers, Mask, Records
from nextbasket.customers.profile import joined
from nextbasket.customers.statistics import ROW
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.cells import cells_of
from nextbasket.scoring.purchases import purchases
from nextbasket.shop.shop import Shop
from nextbasket.shop.variants import NO_GROUP

_SIEVE = 2**15


class History(NamedTuple):
    rows: Records  # of ROW, as `purchases` gives them; all zero for an item never bought
    last_bought_s: Integers
    given_up: Mask
    group_bought: Mask  # whether the customer has bought any of its variants
    bought_as: dict[int, str]  # by place: the predecessor that was bought last
    variant_bought: dict[int, str]  # by place: the variant that was bought since


def history_of(candidates: Candidates, chosen: Indices) -> History:
    """Reads whole profiles, since a best seller may be something that the customer bought long ago."""
    shop, item_rows, owner = candidates.shop, candidates.item_rows[chosen], candidates.owner[chosen]
    parts = [part for profile in candidates.profiles for part in (profile.rows, profile.tail_rows)]
    stored, buyer = joined(parts), (np.arange(len(parts)) // 2).repeat(list(map(len, parts)))
    related = _may_be_related(shop, shop.items.find(stored["key"]), buyer, item_rows, owner)
    stored = stored.take(related)
    bought = purchases(shop, stored, buyer.take(related))
    _, places, found = np.intersect1d(
        cells_of(item_rows, owner), cells_of(bought.item_rows, bought.owner), assume_unique=True, return_indices=True
    )
    rows, last_bought_s = np.zeros(len(chosen), ROW), np.zeros(len(chosen), np.int64)
    last_bought, waits_since = bought.last_bought[found], bought.waits_since[found]
    rows.put(places, bought.rows.take(found))
    given_up = np.zeros(len(chosen), bool)
    given_up[places] = bought.given_up[found]
    last_bought_s[places] = stored["last_s"][last_bought]

    def ids(positions: Indices, wanted: Mask) -> dict[int, str]:
        named = shop.items.find(stored["key"][positions[wanted]]).tolist()
        return {place: shop.items.item_ids[row] for place, row in zip(places[wanted].tolist(), named, strict=True)}

    group_bought = np.zeros(len(chosen), bool)
    if variants := shop.catalogue.relations.variants:
        groups, own_groups = variants.groups_of(item_rows), variants.groups_of(bought.item_rows)
        group_bought = (groups != NO_GROUP) & np.isin(cells_of(groups, owner), cells_of(own_groups, bought.owner))
    bought_as = ids(last_bought, stored["key"][last_bought] != rows["key"][places])
    return History(rows, last_bought_s, given_up, group_bought, bought_as, ids(waits_since, waits_since != last_bought))


def _may_be_related(shop: Shop, bought_rows: Indices, buyer: Indices, listed_rows: Indices, owner: Indices) -> Indices:
    """The places of the purchases that bear on the lists, and of a few others: a sieve is faster than a search."""
    relations = shop.catalogue.relations

    def products(rows: Indices, requests: Indices) -> Indices:
        groups = relations.variants.groups_of(rows)
        return cells_of(np.where(groups == NO_GROUP, rows, groups), requests) & _SIEVE - 1

    sieve = np.zeros(_SIEVE, bool)
    sieve[products(listed_rows, owner)] = True
    return sieve.take(products(relations.successors.current(bought_rows), buyer)).nonzero()[0]
