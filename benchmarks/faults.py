"""The fault test, at length: `python -m benchmarks.faults`. Exits with 1 if a store was damaged."""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nextbasket.model.registry import Registry
from nextbasket.model.train_options import TrainOptions
from nextbasket_training.pipeline import train
from nextbasket_training.timeline import timeline
from tests.faults.drill import Outcome, run_drill
from tests.faults.layouts import Cluster, Embedded, Single
from tests.planted import CATALOGUE, planted_histories

LAYOUTS = {"embedded": Embedded, "single": Single, "cluster": partial(Cluster, elections=True)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layout", choices=LAYOUTS, action="append", help="Repeatable; all unless given.")
    parser.add_argument("--seconds", type=float, default=90, help="For each layout; a round of faults is never cut.")
    parser.add_argument("--writers", type=int, default=8)
    options = parser.parse_args()
    outcomes = {}
    with TemporaryDirectory() as scratch:
        models = Path(scratch, "models")
        bundle = train(timeline(planted_histories()), CATALOGUE, TrainOptions(gamma=0.5, epochs=6))
        Registry(models).activate(bundle.save(models).name)
        for name in options.layout or LAYOUTS:
            print(f"Breaking {name}", file=sys.stderr)
            with LAYOUTS[name](folder := Path(scratch, name)) as layout:
                outcomes[name] = run_drill(layout, folder, models, options.seconds, options.writers, calls_between=200)
    print_table({name: figures(outcome) for name, outcome in outcomes.items()})
    return any(count != 0 for outcome in outcomes.values() for count in outcome.damage.values())


def figures(outcome: Outcome) -> dict[str, str]:
    faults = {fault.replace("_", " "): count for fault, count in outcome.faults.items()}
    counts = faults | dict(sorted(outcome.traffic.items())) | outcome.damage
    return {name: "not compared" if count is None else f"{count:,}" for name, count in counts.items()} | {
        "slowest refusal": f"{outcome.slowest_refusal_seconds:.1f} s",
        "slowest recovery": f"{outcome.slowest_recovery_seconds:.1f} s",
    }


def print_table(columns: dict[str, dict[str, str]]) -> None:
    print("| |", " | ".join(columns), "|")
    print("|---" * (1 + len(columns)) + "|")
    for row in {row: None for column in sorted(columns.values(), key=len, reverse=True) for row in column}:
        print(f"| {row} |", " | ".join(column.get(row, "0") for column in columns.values()), "|")


if __name__ == "__main__":
    sys.exit(main())
