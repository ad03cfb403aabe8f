"""The filter stage: which items a query may be answered with, whatever the strategy."""

from collections.abc import Sequence

import numpy as np

from nextbasket.arrays import Indices, Mask
from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US
from nextbasket.customers.profile import ProfileArrays
from nextbasket.scoring.due import CyclesOf
from nextbasket.scoring.purchases import all_purchases
from nextbasket.scoring.query import Query
from nextbasket.shop.shop import Shop


def allowed_rows(shop: Shop, query: Query, profile: ProfileArrays, cycles_of: CyclesOf) -> Mask | None:
    """By item row. None where only the catalogue restricts the answer."""
    catalogue = shop.catalogue
    lacks_items = query.location in catalogue.unavailable_at
    if not (query.narrow or query.exclude or query.cart or query.exclude_categories or lacks_items):
        return None
    allowed = ~catalogue.hidden[: len(shop.items)]
    if query.location and lacks_items:
        allowed &= ~catalogue.unavailable_at.any_of((query.location,))
    if query.exclude_categories:
        allowed &= ~catalogue.categories.any_of(query.exclude_categories)
    if query.categories:
        allowed &= catalogue.categories.any_of(query.categories)
    if query.allow is not None:
        allowed = _only(allowed, shop.items.known(query.allow))
    if query.mode != "all" or query.due_within_days is not None:
        purchases = all_purchases(shop, profile)
        bought, rows = purchases.rows, purchases.item_rows
        if query.mode == "new":
            allowed[rows] = False
        if query.due_within_days is not None:
            at_s, cycles = query.at_us / SECOND_US, cycles_of(bought, shop.market.figures(rows))
            due_s = cycles.due_s(bought)
            in_time = due_s <= at_s + query.due_within_days * DAY_SECONDS
            if query.due_after_us is not None:
                in_time &= due_s > query.due_after_us / SECOND_US
            allowed = _only(allowed, rows[in_time & cycles.is_current(bought, at_s) & ~purchases.given_up])
        elif query.mode == "repeat":
            allowed = _only(allowed, rows)
    if query.exclude or query.cart:
        allowed[_left_out(shop, query)] = False
    return allowed


def _left_out(shop: Shop, query: Query) -> Indices:
    """The items that are excluded, muted or in the cart, their heirs, and the variants of those in the cart."""
    successors, variants = shop.catalogue.relations.successors, shop.catalogue.relations.variants
    rows = successors.current(shop.items.known(query.exclude + query.cart))
    if not (query.cart and variants):
        return rows
    cart = shop.items.known(query.cart)
    groups = np.union1d(variants.groups_of(cart), variants.groups_of(successors.current(cart)))
    return np.concatenate([rows, variants.members(groups)])


def eligible(shop: Shop, masks: Sequence[Mask | None], owner: Indices, item_rows: Indices) -> Mask:
    """For each candidate of a batch, from each request's `allowed_rows`."""
    if masks[0] is not None and all(mask is masks[0] for mask in masks):
        return masks[0].take(item_rows)
    passed = ~shop.catalogue.hidden.take(item_rows)
    for number, mask in enumerate(masks):
        if mask is not None:
            own = (owner == number).nonzero()[0]
            passed[own] = mask.take(item_rows.take(own))
    return passed


def best_sellers(shop: Shop, allowed: Mask | None, count: int, at_least: int) -> Indices:
    """The `count` most popular allowed rows. The whole catalogue is searched only where the leaders give too few."""
    leaders = shop.market.leaders()
    rows: Indices = leaders[~shop.catalogue.hidden[leaders] if allowed is None else allowed[leaders]][:count]
    if len(rows) < at_least or not (shop.market.sold(rows[-1:]).all() or shop.on_sale(rows).all()):
        pool = (~shop.catalogue.hidden[: len(shop.items)] if allowed is None else allowed).nonzero()[0]
        rows = shop.market.best(pool[shop.on_sale(pool)], count)
    return rows


def _only(allowed: Mask, rows: Indices) -> Mask:
    narrowed = np.zeros_like(allowed)
    narrowed[rows] = allowed[rows]
    return narrowed
