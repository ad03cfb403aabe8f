"""The tables of store-wide counts. They are integers and sums over users, so changes commute and undo exactly."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress

from nextbasket.arrays import Integers

# table: field: amount. An amount of zero is the same as none. No table or field names a user.
Counts = dict[str, dict[str, int]]

FULL_WEIGHT = 16  # what one basket adds to a count of baskets, at most; `counting.weight_of` says when it is less
FOCUS_UNITS = 4  # of focus, for each unit of weight
PRICE_UNITS = 256  # of the logarithm of a price
RECENT_DAYS = 60

TOTALS = "totals"  # fields: users, baskets. These two are plain counts
DAYS = "days"  # by the UTC day's number since 1970: the weight of its baskets
NEWCOMER_DAYS = "newcomer_days"  # the same, of customers' first baskets
LOCATIONS = "locations"  # by location: the weight of its baskets
INDEX_TABLES = (DAYS, LOCATIONS)  # their fields say which other tables there are

# By item_id: the weight of the baskets that held it, and their focus; its buyers; those who came back for it; the
# weight of their repurchases, and the minutes that those took; and the summed day numbers of buyers' first purchases.
ITEM_TABLES = ("baskets", "focus", "buyers", "returners", "repeats", "span_minutes", "first_days")

# A table for each day, named by one of these and the day's number. The first three are by item_id, and `packed`.
NEWCOMER_SALES = "newcomers:"  # weight and focus, in customers' first baskets
RETURNING_SALES = "returning:"  # the same, in their later ones
PRICES = "prices:"  # the weight of the lines that have a price, and their weighted logarithms of it
TRANSITIONS = "transitions:"  # by `transitions.fields_of`: the weight of the baskets that followed an item
DAY_TABLES = (NEWCOMER_SALES, RETURNING_SALES, PRICES, TRANSITIONS)

LOCATION_SALES = "location:"  # and the location. By item_id: the weight of the baskets there that held it

_WEIGHT_BITS = 24


def packed(weight: int, amount: int) -> int:
    """Two sums in one integer, which halves a day's tables."""
    return weight + (amount << _WEIGHT_BITS)


def unpacked(values: Integers) -> tuple[Integers, Integers]:
    """The weights and the amounts. Either may be negative, in a change."""
    amounts = (values + (1 << _WEIGHT_BITS - 1)) >> _WEIGHT_BITS
    return values - (amounts << _WEIGHT_BITS), amounts


def recent_days(days: Iterable[int]) -> list[int]:
    """Of the days that have baskets, those whose tables a worker needs, latest first."""
    return sorted(days, reverse=True)[:RECENT_DAYS]


def table_names(index: Counts, every_day: bool) -> list[str]:
    """From the `INDEX_TABLES`, the tables that a worker needs, or with `every_day`, all that there can be."""
    days = [int(day) for day in index.get(DAYS, ())]
    return [
        *(TOTALS, NEWCOMER_DAYS, *INDEX_TABLES, *ITEM_TABLES),
        *(f"{kind}{day}" for day in (days if every_day else recent_days(days)) for kind in DAY_TABLES),
        *(LOCATION_SALES + location for location in index.get(LOCATIONS, ())),
    ]


def total(changes: Iterable[Counts]) -> Counts:
    tables: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for change in changes:
        for table, amounts in change.items():
            summed = tables[table]
            for field, amount in amounts.items():
                summed[field] = summed.get(field, 0) + amount
    return without_zeros(tables)


def without_zeros(counts: Counts) -> Counts:
    return {
        table: dict(compress(amounts.items(), amounts.values()))
        for table, amounts in counts.items()
        if any(amounts.values())
    }
