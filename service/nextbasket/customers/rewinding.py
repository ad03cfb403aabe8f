"""Takes the last baskets out of a long history's statistics, so that a late one needs no refold from the start.

For each of those baskets the store keeps an undo record: the habits, and the rows of its items, as they were before it.
"""

from collections.abc import Sequence

from nextbasket.customers.baskets import Basket
from nextbasket.customers.profile import Profile, joined, pack, unpack
from nextbasket.customers.statistics import Statistics, item_keys

LONG_HISTORY = 128  # baskets; a shorter one is folded again in a few milliseconds
MAX_UNDO_RECORDS = 128
_BASKETS_AN_UNDO_RECORD = 32  # so that the records stay a small part of what a user costs


def undoable(baskets: int) -> range:
    """The numbers, from 1, of the baskets that have an undo record in a history of this length."""
    count = min(baskets // _BASKETS_AN_UNDO_RECORD, MAX_UNDO_RECORDS) if baskets > LONG_HISTORY else 0
    return range(baskets - count + 1, baskets + 1)


def undo_record(before: Statistics, basket: Basket) -> Profile:
    keys = item_keys(basket.items).copy()
    keys.sort()
    rows = before.rows_of(keys)
    return pack(Statistics(before.habits, rows.compress(rows["count"] > 0)))


def rewind(statistics: Statistics, undo_records: Sequence[Profile | None]) -> Statistics | None:
    """Takes the records of the last baskets, in order. None where one is missing, or of another format."""
    earlier = [found for record in undo_records if record and (found := unpack(*record))]
    if len(earlier) < len(undo_records):
        return None
    if not earlier:
        return statistics
    habits, rows = earlier[0].habits, joined([statistics.rows, *(each.rows for each in earlier)])
    # Of an item's rows, just one was last changed before these baskets; none was, if they brought the item in.
    rows = rows.compress(rows["last_basket"] <= habits.baskets)
    return Statistics(habits, rows.take(rows["key"].argsort(kind="stable")))
