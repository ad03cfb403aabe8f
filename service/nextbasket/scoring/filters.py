"""The one filter stage: which items a query may be answered with, whatever the strategy."""

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US
from nextbasket.customers.statistics import Array
from nextbasket.scoring.empg import is_habit, timing, usual_interval_days
from nextbasket.scoring.request import Request
from nextbasket.shop.shop import Shop


def allowed_rows(shop: Shop, request: Request) -> Array | None:
    """By item row. None where only the catalogue restricts the answer."""
    query = request.query
    if not (query.narrow or query.exclude or query.cart):
        return None
    allowed = ~shop.catalogue.hidden[: len(shop.items)]
    if query.categories:
        allowed = _only(allowed, np.concatenate([shop.catalogue.rows_in(name) for name in set(query.categories)]))
    if query.allow is not None:
        allowed = _only(allowed, shop.items.known(query.allow))
    if query.mode != "all" or query.due_within_days is not None:
        bought = request.statistics().rows
        rows = shop.items.find(bought["key"])
        if query.mode == "new":
            allowed[rows] = False
        if query.due_within_days is not None:
            at_s, figures = query.at_us / SECOND_US, shop.market.figures(rows)
            when = timing(bought, at_s, figures)
            days = usual_interval_days(when, figures)
            in_time = bought["last_s"] + days * DAY_SECONDS <= at_s + query.due_within_days * DAY_SECONDS
            allowed = _only(allowed, rows[in_time & is_habit(when, days)])
        elif query.mode == "repeat":
            allowed = _only(allowed, rows)
    allowed[shop.items.known(query.exclude + query.cart)] = False
    return allowed


def best_sellers(shop: Shop, allowed: Array | None, count: int, at_least: int) -> Array:
    """The `count` most popular allowed rows. The whole catalogue is searched only to reach `at_least`."""
    leaders = shop.market.leaders()
    rows = leaders[~shop.catalogue.hidden[leaders] if allowed is None else allowed[leaders]][:count]
    if len(rows) < at_least:
        pool = ~shop.catalogue.hidden[: len(shop.items)] if allowed is None else allowed
        rows = shop.market.best(pool.nonzero()[0], count)
    if len(rows) and not shop.market.sold(rows[-1]):
        # A worker remembers items whose only baskets were cancelled. They are not on sale unless listed.
        listed = [shop.items.item_ids[row] in shop.catalogue for row in rows.tolist()]
        rows = rows[shop.market.sold(rows) | listed]
    return rows


def _only(allowed: Array, rows: Array) -> Array:
    narrowed = np.zeros_like(allowed)
    narrowed[rows] = allowed[rows]
    return narrowed
