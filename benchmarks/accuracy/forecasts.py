"""python -m benchmarks.accuracy.forecasts DATA_DIR

The timing model beside simple rules, on every customer. It learns apart from the network and the blend, so one small
bundle carries each shop's.
"""

import argparse
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.accuracy.data import load
from benchmarks.accuracy.report import table
from benchmarks.accuracy.simulation import subscription_shop
from nextbasket.customers.baskets import DAY_SECONDS, DAY_US, SECOND_US
from nextbasket.customers.fold import advance
from nextbasket.customers.statistics import NO_STATISTICS, item_keys
from nextbasket.model.bundle import Bundle
from nextbasket.model.timing import TimingModel
from nextbasket.model.train_options import TrainOptions
from nextbasket.scoring import empg
from nextbasket_training.backtest.forecasts import FADING_COUNTS, MODEL, RECENT_REPEAT, forecast_results
from nextbasket_training.backtest.splits import Split, at_time
from nextbasket_training.pipeline import finish, prepare
from nextbasket_training.replay import Replay
from nextbasket_training.timeline import position_of, timeline
from nextbasket_training.timing.pipeline import with_timing

DAYS = {"tafeng": 7, "journey": 14, "retail": 28, "skincare": 28, "subscriptions": 14}
DUE_DAYS = 60  # before the orders end, due dates are set


def figures(carrier: Bundle, split: Split, days: int) -> dict[str, float]:
    started = time.process_time()
    bundle = with_timing(carrier, split.history)
    seconds = time.process_time() - started
    results = forecast_results(bundle, split, days, most_customers=sys.maxsize)
    ours, counts = results.who[MODEL], results.who[FADING_COUNTS]
    return {
        "days": days,
        "AUC": ours.auc,
        "AUC, fading counts": counts.auc,
        "log loss": ours.log_loss,
        "log loss, fading counts": counts.log_loss,
        "buyers reached": ours.reach,
        "buyers reached, recent repeat customers": results.who[RECENT_REPEAT].reach,
        "share expected to order": results.expected / results.customers,
        "share that ordered": results.ordered / results.customers,
        "lines bought": results.line_precision[MODEL],
        "lines bought, fading counts": results.line_precision[FADING_COUNTS],
        **due_dates(carrier, split),
        "training, CPU seconds": seconds,
    }


def due_dates(carrier: Bundle, split: Split) -> dict[str, float]:
    """Mean error in days, over items bought on two days or more, then in the month before a cut, and again after it."""
    events = sorted([*split.history, *split.future], key=lambda event: event.basket.order)
    cut_us = events[-1].basket.timestamp_us - DUE_DAYS * DAY_US
    before, next_s, replay = defaultdict(list), {}, Replay()
    for user_id, _, basket in events:
        if basket.timestamp_us < cut_us:
            before[user_id].append(basket)
        else:
            for key in item_keys(basket.items).tolist():
                next_s.setdefault((user_id, key), basket.timestamp_us / SECOND_US)
    replay.reveal(event for event in events if event.basket.timestamp_us < cut_us)
    errors, timing = [], TimingModel.of(with_timing(carrier, events[: position_of(events, cut_us)]))
    for user_id, baskets in before.items():
        rows = advance(NO_STATISTICS, baskets).rows
        actual_s = np.array([next_s.get((user_id, key), np.nan) for key in rows["key"].tolist()])
        figures = replay.shop.market.figures(replay.shop.items.find(rows["key"]))
        when = empg.timing(rows, cut_us / SECOND_US, figures)
        guesses = np.array(
            [timing.cycles(rows, figures).days, empg.usual_interval_days(rows, figures), when.t_mean * 30]
        )
        counted = (when.t_purch * 30 >= 1) & (when.t < 1) & ~np.isnan(actual_s)
        errors.append(np.abs(guesses - (actual_s - rows["last_s"]) / DAY_SECONDS)[:, counted])
    names = ("due date error, days", "without a timing model", "last purchase + mean gap")
    return dict(zip(names, np.concatenate(errors, axis=1).mean(axis=1), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--only", nargs="*", choices=DAYS, default=list(DAYS))
    args = parser.parse_args()
    carrier = finish(prepare(timeline(subscription_shop(customers=50)), [], TrainOptions(gamma=0.5, epochs=1)))
    rows: dict[str, dict[str, float]] = {}
    for name in args.only:
        split = at_time(timeline(subscription_shop())) if name == "subscriptions" else load(args.data_dir, name)[0]
        for figure, value in figures(carrier, split, DAYS[name]).items():
            rows.setdefault(figure, {})[name] = value
    print(table(rows))


if __name__ == "__main__":
    main()
