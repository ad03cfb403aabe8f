"""The data sets, their splits, and the small shops made from them."""

import random
from datetime import datetime
from pathlib import Path

from benchmarks.accuracy.simulation import corner_shop
from nextbasket.customers.baskets import to_microseconds
from nextbasket.orders import read_catalogue, read_orders
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.splits import Split, at_time, last_baskets
from nextbasket_training.timeline import timeline

MIN_HISTORY, K = 3, 10
DATA_SETS = ("tafeng", "journey", "retail", "instacart", "skincare", "tafeng-priced", "journey-located")
# First day predicted, and first day left out.
CUTS = {
    "tafeng": ("2001-02-22", None),
    "journey": ("2017-12-18", None),
    "retail": ("2011-11-12", None),
    "skincare": ("2020-03-02", None),
    "tafeng-priced": ("2001-02-22", None),
    "journey-located": ("2017-12-18", None),
    "tafeng-january": ("2001-01-08", "2001-01-15"),
    "journey-june": ("2017-06-05", "2017-06-19"),
    "retail-june": ("2011-06-01", "2011-07-01"),
}


def min_history_of(name: str) -> int:
    """Three earlier baskets would leave out most of a shop of one-time buyers."""
    return 1 if name == "skincare" else MIN_HISTORY


def load(data_dir: Path, name: str) -> tuple[Split, list[ItemFacts]]:
    if name == "simulated":
        return at_time(timeline(corner_shop())), []
    source = name.split("-")[0]
    histories = list(read_orders([data_dir / f"{name if name in DATA_SETS else source}.parquet"]).histories())
    catalogue = read_catalogue([data_dir / f"{source}-items.parquet"])
    if name == "journey-daily":
        return at_time(timeline(sorted(histories, key=lambda user: -len(user[1]))[:100])), catalogue
    if name == "retail-small":
        return at_time(timeline(random.Random(1).sample(histories, 500))), catalogue
    if name not in CUTS:
        return last_baskets(timeline(histories), MIN_HISTORY), catalogue
    start, end = (day and to_microseconds(datetime.fromisoformat(day)) for day in CUTS[name])
    return at_time(timeline(histories), start, end), catalogue
