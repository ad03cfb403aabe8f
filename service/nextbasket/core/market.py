"""One worker's copy of the store-wide counts, and the live figures that follow from them.

Recency is counted in trading days, those with a basket, so that a closure or a gap in the data erases no trend.
"""

from collections.abc import Iterable

import numpy as np

from nextbasket.core.counts import DAY_PREFIX, DAYS, ITEM_TABLES, TOTALS, Counts, recent_days
from nextbasket.core.item_table import ItemTable, grown
from nextbasket.core.statistics import Array

TREND_HALF_LIVES_DAYS = np.array([0.7, 4.0, 21.0])
PRIOR_BASKETS = 30  # recent shares shrink toward the long-run share as if by this many baskets
LEADERS = 512
MONTH_DAYS = 30
_MONTH_MINUTES = MONTH_DAYS * 24 * 60

# Columns of `Market._sums`. Trend weights are multiples of 2^-20, so their sums are exact in any order.
_BASKETS, _BUYERS, _RETURNERS, _SPAN_MINUTES, _FIRST_DAYS = range(len(ITEM_TABLES))
_TRENDS = slice(5, 8)
_ONE = 8
_EXACT = 2.0**20

FIGURES = (
    "share",  # PA_all: of all baskets, those holding the item
    "trend_1",
    "trend_4",
    "trend_21",
    "buyers",
    "returners",  # buyers who came back for it
    "repeats",  # purchases after a buyer's first, and one more for the prior
    "span_months",  # from first to last purchase, summed over buyers, and the store's mean gap for the prior
    "buyer_months",  # since the first purchase, summed over buyers, and one more
)


class Market:
    def __init__(self, items: ItemTable) -> None:
        self.items = items
        self.reset({})

    def reset(self, snapshot: Counts) -> None:
        """Starts again from whole counts, which need only the day tables of `recent_days`."""
        self.users = self.baskets = 0
        self._sums = np.zeros((0, _ONE + 1))
        self._totals = np.zeros(_ONE + 1)
        self._item_totals = dict.fromkeys(ITEM_TABLES, 0)
        self._day_baskets: dict[int, int] = {}
        self._day_sales: dict[int, list[Array]] = {}  # each array is (2, n): item rows over amounts
        self._weights: dict[int, Array] = {}
        self._whole_days = set(recent_days(map(int, snapshot.get(DAYS, ()))))
        self._leaders: Array | None = None
        self._risen: set[int] = set()
        self._ranked = self.items.version
        self._popularity = np.zeros(_ONE + 1)
        self._apply(snapshot)

    def apply(self, change: Counts) -> None:
        self._whole_days.update(day for day in map(int, change.get(DAYS, ())) if day not in self._day_baskets)
        self._apply(change)

    @property
    def needs_snapshot(self) -> bool:
        """Cancellations can empty a day, and so make an older one recent whose table this copy no longer has."""
        return not self._whole_days.issuperset(self._weights)

    def figures(self, rows: Array) -> Array:
        """Shape (FIGURES, rows), all above zero."""
        figures: Array = self._to_figures @ self._table().take(rows, axis=0).T
        return np.maximum(figures, 1e-9, dtype=np.float32)

    def popularity(self, rows: Array) -> Array:
        """Share of baskets, averaged over the trends and the long run."""
        shares: Array = self._table().take(rows, axis=0) @ self._popularity
        return shares / max(float(self._totals @ self._popularity), 1e-9)

    def sold(self, rows: Array) -> Array:
        sold: Array = self._table()[rows, _BASKETS] > 0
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
            self._sums[:, _ONE] = 1
        return self._sums

    def _apply(self, change: Counts) -> None:
        days = change.get(DAYS, {})
        calendar_moved = self._count_days(days)
        touched, rose = [], True
        for table, amounts in change.items():
            if table in (TOTALS, DAYS):
                continue
            rows, values = self.items.register(amounts), np.fromiter(amounts.values(), np.int64, len(amounts))
            if table in ITEM_TABLES:
                self._table()[rows, ITEM_TABLES.index(table)] += values
                self._item_totals[table] += sum(amounts.values())
            if table == "baskets" or table.startswith(DAY_PREFIX):
                touched += rows.tolist()
                rose = rose and min(amounts.values()) > 0
            if table.startswith(DAY_PREFIX):
                self._sell(int(table.removeprefix(DAY_PREFIX)), rows, values, into_trends=not calendar_moved)
        self.users += change.get(TOTALS, {}).get("users", 0)
        self.baskets += change.get(TOTALS, {}).get("baskets", 0)
        if calendar_moved:
            self._weigh_days()
        else:
            for day, amount in days.items():
                self._totals[_TRENDS] += self._weights.get(int(day), 0) * amount
        self._totals[_BASKETS] = self.baskets
        self.latest_day = next(iter(self._weights), 0)
        same_measure = self._derive()
        if self._leaders is not None and rose and same_measure and not calendar_moved:
            self._risen.update(touched)
        else:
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

    def _sell(self, day: int, rows: Array, amounts: Array, into_trends: bool) -> None:
        if day not in self._whole_days:
            return
        sales = self._day_sales.setdefault(day, [])
        sales.append(np.array([rows, amounts]))
        if len(sales) > 1_000:
            _compact(sales)
        if into_trends and day in self._weights:
            self._table()[rows, _TRENDS] += amounts[:, None] * self._weights[day]

    def _weigh_days(self) -> None:
        recent = recent_days(self._day_baskets)
        self._weights = dict(zip(recent, _day_weights(range(len(recent))), strict=True))
        self._whole_days &= set(recent)
        self._day_sales = {day: sales for day, sales in self._day_sales.items() if day in self._whole_days}
        trends = np.zeros((len(TREND_HALF_LIVES_DAYS), len(self._table())))
        for day, sales in self._day_sales.items():
            rows, amounts = _compact(sales)
            for trend, weight in zip(trends, self._weights[day], strict=True):
                trend[rows] += amounts * weight
        self._sums[:, _TRENDS] = trends.T
        self._totals[_TRENDS] = sum(weights * self._day_baskets[day] for day, weights in self._weights.items())

    def _derive(self) -> bool:
        """Every figure is linear in an item's sums. Returns whether popularity is still measured as before."""
        latest, previous, *_ = [*self._weights, 0, 0]
        today, yesterday = self._day_baskets.get(latest, 0), self._day_baskets.get(previous, 0)
        baskets, trend_totals = max(self.baskets, 1), self._totals[_TRENDS]
        # The prior grows with today's baskets, so that a new day's first basket rescales nothing.
        prior = PRIOR_BASKETS * (1 + (_TODAY - 1) * min(1, today / max(yesterday, 1)))
        matrix = np.zeros((len(FIGURES), _ONE + 1))
        matrix[0, _BASKETS], matrix[0, _ONE] = 1 / baskets, 0.5 / baskets
        matrix[1:4] = matrix[0] * (prior / (trend_totals + prior))[:, None]
        matrix[[1, 2, 3], [5, 6, 7]] = 1 / (trend_totals + prior)
        matrix[4, _BUYERS] = matrix[5, _RETURNERS] = matrix[6, _BASKETS] = 1
        matrix[6, _BUYERS] = -1
        matrix[6, _ONE] = matrix[8, _ONE] = 1
        matrix[7, _SPAN_MINUTES] = 1 / _MONTH_MINUTES
        repeats = self._item_totals["baskets"] - self._item_totals["buyers"]
        matrix[7, _ONE] = (self._item_totals["span_minutes"] / _MONTH_MINUTES + 1) / (max(repeats, 0) + 1)
        matrix[8, _BUYERS], matrix[8, _FIRST_DAYS] = ((previous or latest) + 1) / MONTH_DAYS, -1 / MONTH_DAYS
        self._to_figures = matrix

        # Scaled by closed days alone, so that today's baskets can only raise an item.
        popularity = np.zeros(_ONE + 1)
        popularity[_TRENDS] = 1 / (trend_totals - today * _TODAY + PRIOR_BASKETS)
        popularity[_BASKETS] = 0.25 / (self.baskets - today + PRIOR_BASKETS)
        same = popularity.tobytes() == self._popularity.tobytes()
        self._popularity = popularity
        return same


def _day_weights(ages: Iterable[int]) -> Array:
    """Shape (ages, half-lives). The last closed day, of age 1, weighs 1."""
    weights: Array = np.round(_EXACT * 2 ** ((1 - np.array(ages))[:, None] / TREND_HALF_LIVES_DAYS)) / _EXACT
    return weights


_TODAY = _day_weights([0])[0]


def _compact(sales: list[Array]) -> Array:
    if len(sales) > 1:
        rows, amounts = np.concatenate(sales, axis=1)
        distinct, inverse = np.unique(rows, return_inverse=True)
        sales[:] = [np.array([distinct, np.bincount(inverse, amounts)], np.int64)]
    return sales[0]
