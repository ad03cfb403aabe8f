"""One worker's copy of the store-wide counts: what is selling now, and how items are bought again."""

import numpy as np

from nextbasket.arrays import Doubles, Floats, Indices, Mask
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.shop import counts as tables
from nextbasket.shop.counts import FULL_WEIGHT, ITEM_TABLES, Counts, unpacked
from nextbasket.shop.days import TradingDays
from nextbasket.shop.figures import DAY_SUMS, FIGURES, figure_matrix, popularity_weights, shop_age_months
from nextbasket.shop.item_sums import ItemSums
from nextbasket.shop.item_table import ItemTable
from nextbasket.shop.locations import Locations
from nextbasket.shop.prices import Prices
from nextbasket.shop.relations import Relations
from nextbasket.shop.transitions import Transitions

LEADERS = 512
_BUYERS, _BUYER_MONTHS = FIGURES.index("buyers"), FIGURES.index("buyer_months")


class Market:
    def __init__(self, items: ItemTable, relations: Relations) -> None:
        self.items, self._relations = items, relations
        self.version = 0  # moves with every change
        self.reset({})

    def reset(self, snapshot: Counts) -> None:
        """Starts again from whole counts, which need only the day tables of `recent_days`."""
        self.users = self.baskets = 0
        self.weighted_baskets = 0.0  # what an item's share is a share of
        self._days = TradingDays(snapshot)
        self._sums = ItemSums(self.items, self._relations, self._days, ITEM_TABLES, DAY_SUMS)
        self.prices, self.locations = Prices(self.items, self._relations, self._days), Locations(self.items)
        self.transitions = Transitions(self.items, self._days)
        self._item_totals = dict.fromkeys(ITEM_TABLES, 0)
        self._leaders: Indices | None = None
        self._risen: set[str] = set()  # items that have gained since the leaders were ranked
        self._ranked = self.items.version, self._relations.successors, len(self.items)
        self._add(snapshot)
        self._derive()

    def apply(self, change: Counts) -> None:
        if calendar_moved := self._days.apply(change):
            for each in (self._sums, self.prices, self.transitions):
                each.sum_again()
        only_rose, measure = self._add(change), self._popularity
        self._derive()
        if calendar_moved or not only_rose or not np.array_equal(measure, self._popularity):
            self._leaders = None

    @property
    def needs_snapshot(self) -> bool:
        """Cancellations can empty a day, and so make an older one recent whose table this copy no longer has."""
        return not self._days.whole.issuperset(self._days.recent)

    def figures(self, rows: Indices) -> Floats:
        """Shape (FIGURES, rows), all above zero."""
        figures: Floats = (self._to_figures @ self._sums.of(rows).T).astype(np.float32).clip(1e-9, np.inf)
        # One basket with a wrong date must not give its items decades of custom.
        np.minimum(figures[_BUYER_MONTHS], figures[_BUYERS] * self._age_months + 1, out=figures[_BUYER_MONTHS])
        return figures

    def popularity(self, rows: Indices) -> Doubles:
        """Share of baskets, averaged over the trends and the long run."""
        return self._sums.of(rows) @ self._popularity / self._full_popularity

    def sold(self, rows: Indices) -> Mask:
        return self._sums.of(rows)[:, self._sums.columns["buyers"]] > 0

    def leaders(self) -> Indices:
        """The rows of the most popular items, best first."""
        version, successors_then, known = self._ranked
        successors = self._relations.successors
        if self._leaders is None or version != self.items.version or successors_then is not successors:
            self._leaders = self.best(np.arange(len(self.items)), LEADERS)
        elif self._risen or known < len(self.items):
            # Only these items rose or appeared, and none fell, so no other can have entered the list.
            risen = self.items.known(self._risen)
            entrants = self._leaders, risen, successors.current(risen), np.arange(known, len(self.items))
            self._leaders = self.best(np.unique(np.concatenate(entrants)), LEADERS)
        self._risen.clear()
        self._ranked = self.items.version, successors, len(self.items)
        return self._leaders

    def best(self, rows: Indices, count: int) -> Indices:
        """The most popular of these rows, best first; ties fall the same way on every worker."""
        worth = self._sums.of(rows) @ self._popularity + self.items.tie_break[rows]
        top = np.argpartition(-worth, count)[:count] if count < len(rows) else np.arange(len(rows))
        return rows[top[np.argsort(-worth[top])]]

    def _add(self, change: Counts) -> bool:
        """Returns whether no item lost a sale."""
        self.users += change.get(tables.TOTALS, {}).get("users", 0)
        self.baskets += change.get(tables.TOTALS, {}).get("baskets", 0)
        self.weighted_baskets += sum(change.get(tables.DAYS, {}).values()) / FULL_WEIGHT
        self.locations.add_baskets(change.get(tables.LOCATIONS, {}))
        only_rose = True
        for table, amounts in change.items():
            kind, name = table[: table.find(":") + 1], table[table.find(":") + 1 :]
            if table in ITEM_TABLES:
                self._sums.add_total(table, amounts)
                self._item_totals[table] += sum(amounts.values())
            elif kind in (tables.NEWCOMER_SALES, tables.RETURNING_SALES):
                self._sums.add_day(kind, int(name), amounts)
                only_rose = only_rose and unpacked(np.fromiter(amounts.values(), np.int64))[0].min() >= 0
                if self._leaders is not None:
                    self._risen.update(amounts)
            elif kind == tables.PRICES:
                self.prices.add_day(int(name), amounts)
            elif kind == tables.TRANSITIONS:
                self.transitions.add_day(int(name), amounts)
            elif kind == tables.LOCATION_SALES:
                self.locations.add_sales(name, amounts)
        return only_rose

    def _derive(self) -> None:
        self.version += 1
        self._to_figures = figure_matrix(self._days, self.weighted_baskets, self._item_totals)
        self._popularity, self._full_popularity = popularity_weights(self._days, self.weighted_baskets)
        self._age_months = shop_age_months(self._days)
        # What sells now says nothing about a visit before this time, a week of trading days ago.
        self.trends_since_s = next(iter(self._days.recent[7:]), 0) * DAY_SECONDS
