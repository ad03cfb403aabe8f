"""The fault test, at length: `python -m benchmarks.faults`. Exits with 1 if a store was damaged."""

import argparse
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nextbasket.model.registry import Registry
from nextbasket.model.train_options import TrainOptions
from tests.faults.drill import WRITES, Outcome, run_drill
from tests.faults.layouts import Cluster, Embedded, Single
from tests.planted import CATALOGUE, planted_histories

LAYOUTS = {"embedded": Embedded, "single": Single, "cluster": partial(Cluster, elections=True)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layout", choices=LAYOUTS, action="append", help="Repeatable; all unless given.")
    parser.add_argument("--writes", type=int, default=340_000, help="For each layout; a round of faults is never cut.")
    parser.add_argument("--writers", type=int, default=4, help="Of single calls; every fourth sends webhooks.")
    parser.add_argument("--batch-writers", type=int, default=2, help="Of 500 baskets a call.")
    parser.add_argument("--models", type=Path, help="A folder with an active model. Without it, a tiny one is trained.")
    parser.add_argument("--work", type=Path, help="A new folder that keeps the stores and logs, to look into damage.")
    options = parser.parse_args()
    outcomes = {}
    with nullcontext(options.work.resolve()) if options.work else TemporaryDirectory() as scratch:
        models = options.models.resolve() if options.models else tiny_model(Path(scratch, "models"))
        for name in options.layout or LAYOUTS:
            print(f"Breaking {name}", file=sys.stderr)
            with LAYOUTS[name](folder := Path(scratch, name)) as layout:
                outcomes[name] = run_drill(
                    layout, folder, models, options.writes, options.writers, options.batch_writers, calls_between=100
                )
    print_table({name: figures(outcome) for name, outcome in outcomes.items()})
    return any(count != 0 for outcome in outcomes.values() for count in outcome.damage.values())


def tiny_model(models: Path) -> Path:
    from nextbasket_training.pipeline import train  # torch is slow to import
    from nextbasket_training.timeline import timeline

    bundle = train(timeline(planted_histories()), CATALOGUE, TrainOptions(gamma=0.5, epochs=6))
    Registry(models).activate(bundle.save(models).name)
    return models


def figures(outcome: Outcome) -> dict[str, str]:
    faults = {fault.replace("_", " "): count for fault, count in outcome.faults.items()}
    writes = {"acknowledged writes": sum(outcome.traffic[name] for name in WRITES)}
    counts = faults | writes | dict(sorted(outcome.traffic.items())) | outcome.damage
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
