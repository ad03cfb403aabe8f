"""Store-wide counts. They are integers and sums over users, so changes commute and a cancellation undoes exactly."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS, DAY_US, Basket
from nextbasket.customers.fold import advance_all
from nextbasket.customers.statistics import ROW, Array, Statistics, focus, item_keys

# table: field: amount. An amount of zero is the same as none. No table or field names a user.
Counts = dict[str, dict[str, int]]

TOTALS = "totals"  # fields: users, baskets
DAYS = "days"  # baskets of each UTC day, by the day's number since 1970
# By item_id: baskets holding it; its buyers; those who came back; their summed minutes from first to last purchase;
# the summed day numbers of buyers' first purchases; and the summed focus of those baskets.
ITEM_TABLES = ("baskets", "buyers", "returners", "span_minutes", "first_days", "focus")
DAY_PREFIX = "day:"  # + the day's number: by item_id, that day's baskets holding it, and above them their focus
FOCUS_UNITS, _FOCUS_SHIFT = 64, 24
RECENT_DAYS = 60
_LONGEST_GAP_S = 365 * DAY_SECONDS


def counts_change(start: Statistics, old: Sequence[Basket], new: Sequence[Basket]) -> Counts:
    """How the counts move when the baskets that follow `start` in one user's history are `new` instead of `old`."""
    before, after = advance_all([(start, old), (start, new)])
    added, removed = new, old
    item_ids = list(dict.fromkeys(chain.from_iterable(basket.items for basket in chain(added, removed))))
    keys = item_keys(item_ids)
    both = _item_figures(np.frombuffer(after.rows_of(keys).tobytes() + before.rows_of(keys).tobytes(), ROW))
    moves = (both[:, : len(keys)] - both[:, len(keys) :]).tolist()
    counts: Counts = {
        table: dict(zip(item_ids, amounts, strict=True)) for table, amounts in zip(ITEM_TABLES[:-1], moves, strict=True)
    }
    counts[TOTALS] = {
        "users": bool(after.habits.baskets) - bool(before.habits.baskets),
        "baskets": len(added) - len(removed),
    }
    days = counts[DAYS] = {}
    summed_focus = counts["focus"] = dict.fromkeys(item_ids, 0)
    for sign, baskets in ((1, added), (-1, removed)):
        for basket in baskets:
            day = str(basket.timestamp_us // DAY_US)
            days[day] = days.get(day, 0) + sign
            sold = counts.setdefault(DAY_PREFIX + day, {})
            units = sign * round(FOCUS_UNITS * focus(len(basket.items)))
            sale = sign + (units << _FOCUS_SHIFT)
            for item_id in basket.items:
                sold[item_id] = sold.get(item_id, 0) + sale
                summed_focus[item_id] += units
    return _without_zeros(counts)


def total(changes: Iterable[Counts]) -> Counts:
    tables: defaultdict[str, dict[str, int]] = defaultdict(Counter)
    for change in changes:
        for table, amounts in change.items():
            summed = tables[table]
            for field, amount in amounts.items():
                summed[field] = summed.get(field, 0) + amount
    return _without_zeros(tables)


def recent_days(days: Iterable[int]) -> list[int]:
    """Of the days that have baskets, those whose tables a worker needs, latest first."""
    return sorted(days, reverse=True)[:RECENT_DAYS]


def sales_of(amounts: Array) -> tuple[Array, Array]:
    """The baskets and the units of focus in a day table's amounts, or in changes to them."""
    units = (amounts + (1 << _FOCUS_SHIFT - 1)) >> _FOCUS_SHIFT
    return amounts - (units << _FOCUS_SHIFT), units


def _item_figures(rows: Array) -> Array:
    """A gap counts as a year at most, so that one basket with a wrong date cannot spoil an item for everyone."""
    count, last_s = rows["count"].astype(np.int64), rows["last_s"]
    span_s = np.minimum(last_s - rows["first_s"], np.maximum(count - 1, 0) * _LONGEST_GAP_S)
    return np.array([count, count > 0, count > 1, span_s // 60, (last_s - span_s) // DAY_SECONDS])


def _without_zeros(counts: Counts) -> Counts:
    return {
        table: dict(compress(amounts.items(), amounts.values()))
        for table, amounts in counts.items()
        if any(amounts.values())
    }
