"""What one customer's baskets add to the store-wide counts.

The counts are of customers rather than of baskets: a basket weighs by the time since the customer's last one. So a
checkout monitor or a till's walk-in account counts as one customer who comes twice a week, however much it orders.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile

from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US, Basket
from nextbasket.customers.fold import Step
from nextbasket.customers.statistics import LONGEST_GAP_DAYS, VISIT_SECONDS, Statistics, focus, item_keys
from nextbasket.shop import counts as tables
from nextbasket.shop import transitions
from nextbasket.shop.counts import FOCUS_UNITS, FULL_WEIGHT, PRICE_UNITS, Counts, packed, without_zeros

_FULL_GAP_S = 3 * DAY_SECONDS
_LONGEST_GAP_S = LONGEST_GAP_DAYS * DAY_SECONDS  # a longer one is a wrong date or a fresh start, and no interval


def weight_of(gap_s: int) -> int:
    return FULL_WEIGHT if gap_s >= _FULL_GAP_S else gap_s * FULL_WEIGHT // _FULL_GAP_S


def counts_change(start: Statistics, old: Sequence[Basket], new: Sequence[Basket]) -> Counts:
    """How the counts move when the baskets that follow `start` in one user's history are `new` instead of `old`."""
    counts: Counts = defaultdict(dict)
    unchanged = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
    for sign, baskets in ((-1, old), (1, new)):
        if baskets[unchanged:]:
            BasketCounter(counts, start, baskets, sign).count(baskets, skipped=unchanged)
    return without_zeros(counts)


def counts_added(steps: Iterable[Step]) -> Counts:
    """The sum of `counts_change` over users who only gain baskets."""
    counts: Counts = defaultdict(dict)
    for start, baskets in steps:
        BasketCounter(counts, start, baskets, sign=1).count(baskets)
    return without_zeros(counts)


class BasketCounter:
    """Walks through one user's baskets, and adds each to the counts or takes it from them.

    `count` may be given the baskets a part at a time. `counts` is a defaultdict, and keeps amounts of zero.
    """

    def __init__(self, counts: Counts, start: Statistics, baskets: Sequence[Basket], sign: int) -> None:
        self._counts, self._sign = counts, sign
        self._earlier, self._visited_s = int(start.habits.baskets), int(start.habits.last_us) // SECOND_US
        self._sources = transitions.sources_of(start)
        self._first_s: dict[str, int] = {}  # of each item bought so far, as is the next
        self._last_s: dict[str, int] = {}
        if self._earlier:
            item_ids = list(dict.fromkeys(chain.from_iterable(basket.items for basket in baskets)))
            rows = start.rows_of(item_keys(item_ids))
            for item_id, count, first_s, last_s in zip(
                item_ids, rows["count"].tolist(), rows["first_s"].tolist(), rows["last_s"].tolist(), strict=True
            ):
                if count:
                    self._first_s[item_id], self._last_s[item_id] = first_s, last_s

    def count(self, baskets: Sequence[Basket], skipped: int = 0) -> None:
        for number, basket in enumerate(baskets):
            now_s = basket.timestamp_us // SECOND_US
            if number >= skipped:
                self._add(tables.TOTALS, ("baskets",) if self._earlier else ("baskets", "users"), 1)
                self._count_buyers(basket, now_s)
                if weight := weight_of(now_s - self._visited_s) if self._earlier else FULL_WEIGHT:
                    self._count_sales(basket, str(now_s // DAY_SECONDS), weight)
            for item_id in basket.items:
                if item_id not in self._last_s or now_s - self._last_s[item_id] > _LONGEST_GAP_S:
                    self._first_s[item_id] = now_s
                self._last_s[item_id] = now_s
            self._earlier, self._visited_s = self._earlier + 1, now_s
            followed = transitions.is_followed(self._earlier, len(basket.items))
            self._sources = item_keys(basket.items).tolist() if followed else []

    def _count_sales(self, basket: Basket, day: str, weight: int) -> None:
        items, focus_units = basket.items, round(weight * FOCUS_UNITS * focus(len(basket.items)))
        self._add(tables.DAYS, (day,), weight)
        self._add("baskets", items, weight)
        self._add("focus", items, focus_units)
        if self._earlier:
            self._add(tables.RETURNING_SALES + day, items, packed(weight, focus_units))
        else:
            self._add(tables.NEWCOMER_SALES + day, items, packed(weight, focus_units))
            self._add(tables.NEWCOMER_DAYS, (day,), weight)
        if self._sources:
            self._add(tables.TRANSITIONS + day, transitions.fields_of(self._sources, items), weight)
        for item_id, price in basket.prices.items():
            if price:  # a gift says nothing about what the item costs
                amount = weight * round(PRICE_UNITS * math.log(price))
                self._add(tables.PRICES + day, (item_id,), packed(weight, amount))
        if basket.location is not None:
            self._add(tables.LOCATIONS, (basket.location,), weight)
            self._add(tables.LOCATION_SALES + basket.location, items, weight)

    def _count_buyers(self, basket: Basket, now_s: int) -> None:
        first_bought = [item_id for item_id in basket.items if item_id not in self._last_s]
        self._add("buyers", first_bought, 1)
        self._add("first_days", first_bought, now_s // DAY_SECONDS)
        for item_id in self._last_s.keys() & basket.items.keys() if len(first_bought) < len(basket.items) else ():
            first_s, last_s, item = self._first_s[item_id], self._last_s[item_id], (item_id,)
            if now_s - last_s > _LONGEST_GAP_S:
                self._add("first_days", item, (now_s - last_s) // DAY_SECONDS)
                continue
            if weight := weight_of(now_s - last_s):
                self._add("repeats", item, weight)
                self._add("span_minutes", item, (now_s - last_s) // 60)
            if last_s - first_s < VISIT_SECONDS <= now_s - first_s:
                self._add("returners", item, 1)

    def _add(self, table: str, fields: Iterable[str], amount: int) -> None:
        amounts, amount = self._counts[table], self._sign * amount
        for field in fields:
            amounts[field] = amounts.get(field, 0) + amount
