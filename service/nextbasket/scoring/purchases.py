"""Customers' purchases as today's catalogue reads them. The stored rows stay as they are.

A replaced item's purchases count as its heir's, and buying one variant restarts the wait for the others.
"""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Indices, Mask, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.inheritance import as_one_item
from nextbasket.customers.profile import ProfileArrays, joined
from nextbasket.scoring.cells import cells_of, greatest_in_cell
from nextbasket.scoring.due import GIVEN_UP_CYCLES
from nextbasket.shop.shop import Shop

_FIRST_CYCLE_SECONDS = 30 * DAY_SECONDS  # stands in for the gap of a variant that was bought once


class Purchases(NamedTuple):
    """An entry for each customer of a batch and item bought, in the order of the stored rows."""

    rows: Records  # of ROW
    owner: Indices
    item_rows: Indices
    last_bought: Indices  # the position of the stored row that holds its last purchase: its own, or a predecessor's
    waits_since: Indices  # the same for the purchase from which it falls due, which may be another variant's
    given_up: Mask  # a variant that the customer has left for another; it does not fall due


def purchases(shop: Shop, stored: Records, owner: Indices) -> Purchases:
    """Raises ShopBehindError."""
    positions, relations = np.arange(len(stored)), shop.catalogue.relations
    bought = Purchases(stored, owner, shop.items.find(stored["key"]), positions, positions, np.zeros(len(stored), bool))
    if relations.successors:
        bought = _inherited(shop, bought)
    if relations.variants:
        bought = _restarted(shop, bought)
    return bought


def all_purchases(shop: Shop, profile: ProfileArrays) -> Purchases:
    """One customer's, from the head and the tail."""
    stored = joined([profile.rows, profile.tail_rows])
    return purchases(shop, stored, np.zeros(len(stored), np.intp))


def _inherited(shop: Shop, bought: Purchases) -> Purchases:
    heirs = shop.catalogue.relations.successors.current(bought.item_rows)
    if (heirs == bought.item_rows).all():
        return bought
    rows, kept = _writable(bought.rows), np.ones(len(heirs), bool)
    rows["key"] = shop.items.keys.take(heirs)
    cells = cells_of(heirs, bought.owner)
    order = np.lexsort((heirs == bought.item_rows, rows["last_basket"], cells))
    has_later = np.append(cells[order[1:]] == cells[order[:-1]], False)
    # Each round combines, for every heir, its two earliest remaining rows into one.
    while has_later.any():
        earliest = (has_later & ~np.roll(has_later, 1)).nonzero()[0]
        earlier, later = order[earliest], order[earliest + 1]
        rows[later] = as_one_item(rows[earlier], rows[later])
        kept[earlier] = has_later[earliest] = False
    positions = kept.nonzero()[0]
    return Purchases(rows.take(positions), bought.owner[kept], heirs[kept], positions, positions, bought.given_up[kept])


def _restarted(shop: Shop, bought: Purchases) -> Purchases:
    """Moves a variant's purchases forward in time, so that the last falls on that of its group."""
    groups = shop.catalogue.relations.variants.groups_of(bought.item_rows)
    variants = groups.nonzero()[0]
    last_s = bought.rows["last_s"].take(variants).astype(np.int64)
    latest = greatest_in_cell(cells_of(groups.take(variants), bought.owner.take(variants)), last_s)
    delay_s = last_s.take(latest) - last_s
    if not len(behind := delay_s.nonzero()[0]):
        return bought
    variants, latest, delay_s = variants.take(behind), variants.take(latest.take(behind)), delay_s.take(behind)
    own = bought.rows.take(variants)
    gaps = own["visits"].astype(np.int64) - 1
    cycle_s = np.where(gaps > 0, (own["last_s"] - own["first_s"]) / np.maximum(gaps, 1), _FIRST_CYCLE_SECONDS)
    current = delay_s < GIVEN_UP_CYCLES * cycle_s
    rows, waits_since, given_up = _writable(bought.rows), bought.waits_since.copy(), bought.given_up.copy()
    given_up[variants] = ~current
    variants, delay_s = variants[current], delay_s[current].astype(np.uint32)
    rows["first_s"][variants] += delay_s
    rows["last_s"][variants] += delay_s
    waits_since[variants] = bought.last_bought.take(latest[current])
    return bought._replace(rows=rows, waits_since=waits_since, given_up=given_up)


def _writable(rows: Records) -> Records:
    """A copy. numpy's own `copy` is slow for structured arrays."""
    return np.frombuffer(bytearray(rows.tobytes()), rows.dtype)
