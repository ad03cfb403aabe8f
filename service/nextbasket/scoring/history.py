"""What each customer has bought of the items on their list, for explanations."""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Indices, Integers, Mask, Records
from nextbasket.customers.profile import joined
from nextbasket.customers.statistics import ROW
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.purchases import purchases
from nextbasket.scoring.ranking import MAX_BATCH


class History(NamedTuple):
    rows: Records  # of ROW, as `purchases` gives them; all zero for an item never bought
    last_bought_s: Integers
    group_bought: Mask  # whether the customer has bought any of its variants
    bought_as: dict[int, str]  # by place: the predecessor that was bought last
    variant_bought: dict[int, str]  # by place: the variant that was bought since


def history_of(candidates: Candidates, chosen: Indices) -> History:
    """Reads whole profiles, since a best seller may be something that the customer bought long ago."""
    shop, item_rows, owner = candidates.shop, candidates.item_rows[chosen], candidates.owner[chosen]
    parts = [part for profile in candidates.profiles for part in (profile.rows, profile.tail_rows)]
    stored, buyer = joined(parts), (np.arange(len(parts)) // 2).repeat(list(map(len, parts)))
    bought = purchases(shop, stored, buyer, candidates.at_s)
    _, places, found = np.intersect1d(
        item_rows * MAX_BATCH + owner, bought.item_rows * MAX_BATCH + bought.owner, True, return_indices=True
    )
    rows, last_bought_s = np.zeros(len(chosen), ROW), np.zeros(len(chosen), np.int64)
    last_bought, waits_since = bought.last_bought[found], bought.waits_since[found]
    rows.put(places, bought.rows.take(found))
    last_bought_s[places] = stored["last_s"][last_bought]

    def ids(positions: Indices, wanted: Mask) -> dict[int, str]:
        named = shop.items.find(stored["key"][positions[wanted]]).tolist()
        return {place: shop.items.item_ids[row] for place, row in zip(places[wanted].tolist(), named, strict=True)}

    group_bought = np.zeros(len(chosen), bool)
    if variants := shop.catalogue.relations.variants:
        groups, own_groups = variants.groups_of(item_rows), variants.groups_of(bought.item_rows)
        group_bought = (groups > 0) & np.isin(groups * MAX_BATCH + owner, own_groups * MAX_BATCH + bought.owner)
    bought_as = ids(last_bought, stored["key"][last_bought] != rows["key"][places])
    return History(rows, last_bought_s, group_bought, bought_as, ids(waits_since, waits_since != last_bought))
