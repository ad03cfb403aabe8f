"""Customers' purchases as today's catalogue reads them. The stored rows stay as they are.

A replaced item's purchases count as its heir's, and buying one variant restarts the wait for the others.
"""

from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Doubles, Indices, Mask, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.inheritance import as_one_item
from nextbasket.customers.profile import ProfileArrays, joined
from nextbasket.scoring import empg
from nextbasket.scoring.due import GIVEN_UP_CYCLES
from nextbasket.scoring.ranking import MAX_BATCH
from nextbasket.shop.shop import Shop


class Purchases(NamedTuple):
    """An entry for each customer of a batch and item bought, in the order of the stored rows."""

    rows: Records  # of ROW
    owner: Indices
    item_rows: Indices
    last_bought: Indices  # the position of the stored row that holds its last purchase: its own, or a predecessor's
    waits_since: Indices  # the same for the purchase from which it falls due, which may be another variant's


def purchases(shop: Shop, stored: Records, owner: Indices, at_s: Doubles) -> Purchases:
    """`at_s` is by owner. Raises ShopBehindError."""
    positions, relations = np.arange(len(stored)), shop.catalogue.relations
    bought = Purchases(stored, owner, shop.items.find(stored["key"]), positions, positions)
    if relations.successors:
        bought = _inherited(shop, bought)
    if relations.variants:
        bought = _restarted(shop, bought, at_s)
    return bought


def all_purchases(shop: Shop, profile: ProfileArrays, at_s: float) -> tuple[Records, Purchases]:
    """One customer's stored rows, of the head and the tail, and their purchases."""
    stored = joined([profile.rows, profile.tail_rows])
    return stored, purchases(shop, stored, np.zeros(len(stored), np.intp), np.array([at_s]))


def _inherited(shop: Shop, bought: Purchases) -> Purchases:
    heirs = shop.catalogue.relations.successors.current(bought.item_rows)
    if (heirs == bought.item_rows).all():
        return bought
    rows, kept = bought.rows.take(bought.last_bought), np.ones(len(heirs), bool)
    rows["key"] = shop.items.keys.take(heirs)
    cells = heirs * MAX_BATCH + bought.owner
    order = np.lexsort((heirs == bought.item_rows, rows["last_basket"], cells))
    has_later = np.append(cells[order[1:]] == cells[order[:-1]], False)
    # Each round folds the earliest row that is left of each heir into the next.
    while has_later.any():
        earliest = (has_later & ~np.roll(has_later, 1)).nonzero()[0]
        earlier, later = order[earliest], order[earliest + 1]
        rows[later] = as_one_item(rows[earlier], rows[later])
        kept[earlier] = has_later[earliest] = False
    positions = kept.nonzero()[0]
    return Purchases(rows.take(positions), bought.owner[kept], heirs[kept], positions, positions)


def _restarted(shop: Shop, bought: Purchases, at_s: Doubles) -> Purchases:
    """Moves a variant's purchases forward in time, so that the last falls on that of its group."""
    groups = shop.catalogue.relations.variants.groups_of(bought.item_rows)
    variants, last_s = groups.nonzero()[0], bought.rows["last_s"]
    cells = groups.take(variants) * MAX_BATCH + bought.owner.take(variants)
    order = np.lexsort((shop.items.keys.take(bought.item_rows.take(variants)), last_s.take(variants), cells))
    variants, cells = variants.take(order), cells.take(order)
    latest = variants.take(cells.searchsorted(cells, side="right") - 1)
    behind = last_s.take(variants) < last_s.take(latest)
    if not behind.any():
        return bought
    variants, latest = variants[behind], latest[behind]
    current = ~_given_up(shop, bought, variants, at_s)
    variants, latest = variants[current], latest[current]
    rows, waits_since = np.frombuffer(bytearray(bought.rows.data), bought.rows.dtype), bought.waits_since.copy()
    delay_s = last_s.take(latest) - last_s.take(variants)
    rows["first_s"][variants] += delay_s
    rows["last_s"][variants] += delay_s
    waits_since[variants] = bought.last_bought.take(latest)
    return bought._replace(rows=rows, waits_since=waits_since)


def _given_up(shop: Shop, bought: Purchases, positions: Indices, at_s: Doubles) -> Mask:
    """A variant that the customer has left for another must not fall due again along with it."""
    figures = shop.market.figures(bought.item_rows.take(positions))
    rows = bought.rows.take(positions)
    silent_days = (at_s.take(bought.owner.take(positions)) - rows["last_s"]) / DAY_SECONDS
    given_up: Mask = silent_days >= GIVEN_UP_CYCLES * empg.usual_interval_days(rows, figures)
    return given_up
