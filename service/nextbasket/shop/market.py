"""One worker's copy of the store-wide counts: what is selling now, and how items are bought again."""

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.customers.statistics import Array
from nextbasket.shop.counts import DAY_PREFIX, DAYS, ITEM_TABLES, TOTALS, Counts, recent_days, sales_of
from nextbasket.shop.figures import (
    CLOSED,
    COLUMN,
    SUMS,
    TODAY,
    TRENDS,
    Calendar,
    closed_day_weights,
    figure_matrix,
    popularity_weights,
)
from nextbasket.shop.item_table import ItemTable, grown

LEADERS = 512


class Market:
    def __init__(self, items: ItemTable) -> None:
        self.items = items
        self.reset({})

    def reset(self, snapshot: Counts) -> None:
        """Starts again from whole counts, which need only the day tables of `recent_days`."""
        self.users = self.baskets = 0
        self._sums = np.zeros((0, len(SUMS)))
        self._item_totals = dict.fromkeys(ITEM_TABLES, 0)
        self._day_baskets: dict[int, int] = {}
        self._day_sales: dict[int, list[Array]] = {}  # each array is (3, n): item rows, baskets, focus
        self._whole_days = set(recent_days(map(int, snapshot.get(DAYS, ()))))
        self._recent: list[int] = []
        self._weights: dict[int, Array] = {}  # of the recent days but the latest
        self._leaders: Array | None = None
        self._risen: set[int] = set()
        self._ranked = self.items.version
        self._popularity = np.zeros(len(SUMS))
        self._apply(snapshot)

    def apply(self, change: Counts) -> None:
        self._whole_days.update(day for day in map(int, change.get(DAYS, ())) if day not in self._day_baskets)
        self._apply(change)

    @property
    def needs_snapshot(self) -> bool:
        """Cancellations can empty a day, and so make an older one recent whose table this copy no longer has."""
        return not self._whole_days.issuperset(self._recent)

    @property
    def trends_since_s(self) -> int:
        """What sells now says nothing about a visit before this time, a week of trading days ago."""
        return self._recent[7] * DAY_SECONDS if len(self._recent) > 7 else 0

    def figures(self, rows: Array) -> Array:
        """Shape (FIGURES, rows), all above zero."""
        figures: Array = self._to_figures @ self._table().take(rows, axis=0).T
        return np.maximum(figures, 1e-9, dtype=np.float32)

    def popularity(self, rows: Array) -> Array:
        """Share of baskets, averaged over the trends and the long run."""
        shares: Array = self._table().take(rows, axis=0) @ self._popularity
        return shares / self._full_popularity

    def sold(self, rows: Array) -> Array:
        sold: Array = self._table()[rows, COLUMN["baskets"]] > 0
        return sold

    def leaders(self) -> Array:
        """The rows of the most popular items, best first."""
        few_sold = self._leaders is None or len(self._leaders) < LEADERS or not self.sold(self._leaders[-1])
        if self._leaders is None or few_sold or self._ranked != self.items.version:
            self._leaders, self._ranked = self.best(np.arange(len(self.items)), LEADERS), self.items.version
        elif self._risen:
            # Only these items rose and none fell, so no other can have entered the list.
            self._leaders = self.best(np.fromiter(self._risen.union(self._leaders.tolist()), np.intp), LEADERS)
        self._risen.clear()
        return self._leaders

    def best(self, rows: Array, count: int) -> Array:
        """The most popular of these rows, best first; ties fall the same way on every worker."""
        worth = self._table().take(rows, axis=0) @ self._popularity + self.items.tie_break[rows]
        top = np.argpartition(-worth, count)[:count] if count < len(rows) else np.arange(len(rows))
        best: Array = rows[top[np.argsort(-worth[top])]]
        return best

    def _table(self) -> Array:
        if len(self._sums) < len(self.items):
            self._sums = grown(self._sums, len(self.items))
            self._sums[:, COLUMN["one"]] = 1
        return self._sums

    def _apply(self, change: Counts) -> None:
        calendar_moved = self._count_days(change.get(DAYS, {}))
        self.users += change.get(TOTALS, {}).get("users", 0)
        self.baskets += change.get(TOTALS, {}).get("baskets", 0)
        fell = False
        for table, amounts in change.items():
            if table in (TOTALS, DAYS):
                continue
            rows, values = self.items.register(amounts), np.fromiter(amounts.values(), np.int64, len(amounts))
            if table in ITEM_TABLES:
                self._table()[rows, COLUMN[table]] += values
                self._item_totals[table] += sum(amounts.values())
            else:
                sales = np.array([rows, *sales_of(values)])
                self._keep(int(table.removeprefix(DAY_PREFIX)), sales, counted=not calendar_moved)
                self._risen.update(rows.tolist())
                fell = fell or sales[1].min() < 0
        if calendar_moved:
            self._weigh_days()
        measure = self._popularity.tobytes()
        self._derive()
        if fell or calendar_moved or measure != self._popularity.tobytes():
            self._leaders = None

    def _count_days(self, days: dict[str, int]) -> bool:
        """Returns whether a day gained its first basket or lost its last."""
        moved = False
        for name, amount in days.items():
            had = self._day_baskets.pop(int(name), 0)
            if had + amount:
                self._day_baskets[int(name)] = had + amount
            moved = moved or not had or not had + amount
        return moved

    def _keep(self, day: int, sales: Array, counted: bool) -> None:
        if day in self._whole_days:
            kept = self._day_sales.setdefault(day, [])
            kept.append(sales)
            if len(kept) > 1_000:
                _compact(kept)
            if counted:
                self._count(day, sales)

    def _count(self, day: int, sales: Array) -> None:
        rows, sums = sales[0], self._table()
        if day in self._weights:
            sums[rows, CLOSED] += sales[[1 + ("focus" in name) for name in TRENDS]].T * self._weights[day]
        elif self._recent[:1] == [day]:
            sums[rows, TODAY] += sales[1:].T

    def _weigh_days(self) -> None:
        self._recent = recent_days(self._day_baskets)
        self._weights = dict(zip(self._recent[1:], closed_day_weights(len(self._recent)), strict=False))
        self._whole_days &= set(self._recent)
        self._day_sales = {day: sales for day, sales in self._day_sales.items() if day in self._whole_days}
        self._table()[:, TODAY.start : CLOSED.stop] = 0
        for day, sales in self._day_sales.items():
            self._count(day, _compact(sales))

    def _derive(self) -> None:
        latest, previous, *_ = [*self._recent, 0, 0]
        closed_baskets = [self._day_baskets[day] for day in self._weights]
        closed = closed_baskets @ closed_day_weights(len(closed_baskets))
        today, yesterday = self._day_baskets.get(latest, 0), self._day_baskets.get(previous, 0)
        calendar = Calendar(self.baskets, today, yesterday, closed, (previous or latest) + 1)
        self._to_figures = figure_matrix(calendar, self._item_totals)
        self._popularity = popularity_weights(calendar)
        in_every_basket = np.zeros(len(SUMS))
        in_every_basket[[COLUMN["baskets"], COLUMN["today"]]], in_every_basket[CLOSED] = (self.baskets, today), closed
        self._full_popularity = max(float(in_every_basket @ self._popularity), 1e-9)


def _compact(sales: list[Array]) -> Array:
    if len(sales) > 1:
        rows, *amounts = np.concatenate(sales, axis=1)
        distinct, inverse = np.unique(rows, return_inverse=True)
        sales[:] = [np.array([distinct, *(np.bincount(inverse, each) for each in amounts)], np.int64)]
    return sales[0]
