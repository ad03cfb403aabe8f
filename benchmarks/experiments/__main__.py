"""python -m benchmarks.experiments DATA_DIR

DATA_DIR holds journey.parquet, tafeng-priced.parquet and skincare.parquet. Prints the tables of docs/experiments.md.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import astuple
from datetime import datetime
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from benchmarks.experiments.simulation import Cohort, IdenticalArms, covers, identical_arms, planted
from nextbasket.customers.baskets import DAY_US, to_microseconds
from nextbasket.experiments.outcomes import YEAR_DAYS, Order, order_of
from nextbasket.experiments.results import Metric
from nextbasket.orders import read_orders

# What is compared, and the days on which the experiments start.
DATA_SETS: dict[str, tuple[Metric, list[str]]] = {
    "journey": ("orders", ["2017-04-03", "2017-06-05", "2017-09-04", "2017-11-27"]),
    "tafeng-priced": ("revenue", ["2000-12-11", "2001-01-01", "2001-01-15", "2001-01-29"]),
    "skincare": ("revenue", ["2018-11-05", "2019-05-06", "2019-11-04", "2020-03-02"]),
}
MOST_CUSTOMERS, FEW_CUSTOMERS = 10_000, 500
IDENTICAL_A_START, PLANTED_A_START = 250, 25
LIFTS = (0.05, 0.2)


def cohorts(
    histories: list[list[Order]], starts: list[str], size: int, random: np.random.Generator
) -> Iterator[Cohort]:
    """For each start, a sample of those who ordered in the year before."""
    for start_us in (to_microseconds(datetime.fromisoformat(day)) for day in starts):
        year = range(start_us - YEAR_DAYS * DAY_US, start_us)
        active = [history for history in histories if any(order.timestamp_us in year for order in history)]
        yield Cohort.of([active[n] for n in random.permutation(len(active))[:size]], start_us, random)


def identical_row(name: str, metric: Metric, groups: list[Cohort], share: float, random: np.random.Generator) -> str:
    runs = [astuple(identical_arms(cohort, metric, share, IDENTICAL_A_START, random)) for cohort in groups]
    mean, customers = IdenticalArms(*np.mean(runs, axis=0)), np.mean([len(cohort.earlier) for cohort in groups])
    return (
        f"| {name}, {metric} | {customers:,.0f} | {1 - share:.0%} / {share:.0%} | {mean.claimed:.1%} "
        f"| {mean.claimed_by_fixed_test:.1%} | {mean.flagged:.1%} | {mean.narrowing:.0%} |"
    )


def planted_row(name: str, metric: Metric, groups: list[Cohort], lift: float, random: np.random.Generator) -> str:
    runs = [planted(cohort, metric, lift, random) for cohort in groups for _ in range(PLANTED_A_START)]
    covered = np.mean([all(covers(look, lift) for look in run) for run in runs])
    found = np.mean([any(look.low > 0 for look in run) for run in runs])
    estimate, low, high = np.mean([(run[-1].estimate, run[-1].low, run[-1].high) for run in runs], axis=0)
    return f"| {name} | {lift:+.0%} | {covered:.0%} | {estimate:+.1%} ({low:+.0%} to {high:+.0%}) | {found:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data_dir", type=Path)
    data_dir, random = parser.parse_args().data_dir, np.random.default_rng(1)
    identical = [
        "| data | customers | shares | ever claim an effect | the same at 1.96 standard errors | ever flag the sizes "
        "| narrower by earlier spending |",
        "|---|---|---|---|---|---|---|",
    ]
    lifted = ["| data | planted | covered on every day | mean result after 28 days | found |", "|---|---|---|---|---|"]
    for name, (metric, starts) in DATA_SETS.items():
        users = read_orders([data_dir / f"{name}.parquet"]).histories()
        histories = [list(map(order_of, baskets)) for _, baskets in users]
        many, few = (list(cohorts(histories, starts, size, random)) for size in (MOST_CUSTOMERS, FEW_CUSTOMERS))
        identical += identical_row(name, metric, many, 0.5, random), identical_row(name, metric, few, 0.1, random)
        lifted += [planted_row(name, metric, many, lift, random) for lift in LIFTS]
    print(*identical, "", *lifted, sep="\n")


if __name__ == "__main__":
    main()
