"""What `nextbasket train` and `nextbasket evaluate` do. The command line finds this module through an entry point."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
from rich.console import Console
from rich.table import Column, Table

from nextbasket.customers.baskets import Basket
from nextbasket.errors import BundleError
from nextbasket.model.bundle import Bundle
from nextbasket.model.manifest import Manifest
from nextbasket.model.registry import Registry
from nextbasket.model.train_options import BacktestOptions, TrainOptions
from nextbasket.scoring.query import STRATEGIES
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.comparison import Verdict, compare
from nextbasket_training.backtest.examples import examples
from nextbasket_training.backtest.forecast_tables import forecast_tables
from nextbasket_training.backtest.forecasts import forecast_results
from nextbasket_training.backtest.predictions import asking, predict
from nextbasket_training.backtest.results import CALIBRATION_K, Results, results_of
from nextbasket_training.backtest.splits import at_time, last_baskets
from nextbasket_training.backtest.tables import TextTable, tables
from nextbasket_training.backtest.verdict import findings, method, model_strategy
from nextbasket_training.pipeline import train
from nextbasket_training.progress import Progress
from nextbasket_training.timeline import Event, TrainingError, timeline

Histories = Iterable[tuple[str, Sequence[Basket]]]


def train_and_activate(
    histories: Histories, catalogue: Sequence[ItemFacts], models_dir: Path, options: TrainOptions, force: bool = False
) -> bool:
    """Returns False if the new model was left inactive."""
    events, progress, registry = timeline(histories), Progress(), Registry(models_dir)
    models_dir.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the training
    bundle = train(events, catalogue, options, progress)
    if bundle is None:
        return True
    _show(_validation_table(bundle.manifest))
    verdict = _verdict(bundle, registry, events, progress)
    manifest = msgspec.structs.replace(bundle.manifest, comparison=verdict.comparison)
    folder = replace(bundle, manifest=manifest).save(models_dir)
    if verdict.worse and not force:
        print(f"Saved {folder} and left it inactive: {verdict.reason}.")
        print(f"To use it all the same: nextbasket models activate {bundle.version}")
        return False
    registry.activate(bundle.version)
    print(f"Saved and activated {folder}: {verdict.reason}.")
    return True


def evaluate(
    histories: Histories, catalogue: Sequence[ItemFacts], options: TrainOptions, backtest: BacktestOptions
) -> None:
    from nextbasket_training.backtest.plots import PLOTTED_KS  # matplotlib is slow to import
    from nextbasket_training.backtest.report import html_report

    events, progress, min_history = timeline(histories), Progress(), backtest.min_history
    split = (
        last_baskets(events, min_history)
        if backtest.split == "last"
        else at_time(events, backtest.start_us, backtest.end_us)
    )
    if not any(event.earlier >= min_history for event in split.future):
        raise TrainingError(f"No basket to predict has {min_history} earlier ones of its user; lower --min-history.")
    bundle = train(split.history, catalogue, options, progress)
    if bundle is None:
        return
    progress.say(f"Predicting {len(split.future):,} baskets")
    most = max(*backtest.ks, *(PLOTTED_KS if backtest.report else ()), CALIBRATION_K)
    predictions = predict(split, {name: asking(bundle, name, most) for name in STRATEGIES}, progress=progress)
    forecast = forecast_results(bundle, split) if backtest.split == "time" else None
    results = results_of(predictions, bundle.manifest, split, backtest.ks, min_history, forecast)
    if backtest.json:
        print(msgspec.json.encode(results).decode())
    else:
        _show_results(results, backtest)
    if backtest.report:
        plotted = results_of(predictions, bundle.manifest, split, [*backtest.ks, *PLOTTED_KS], min_history, forecast)
        shown = examples(predictions, model_strategy(results), backtest.ks[0], min_history, catalogue)
        backtest.report.write_text(html_report(plotted, shown, backtest), encoding="utf-8")
        progress.say(f"Wrote {backtest.report}, which has some customers' lists and defines the tables' terms")


def _show_results(results: Results, backtest: BacktestOptions) -> None:
    """The verdict comes last, where a terminal leaves it in view."""
    for k in backtest.ks:
        _show(*tables(results, k))
    if results.forecast:
        _show(*forecast_tables(results.forecast))
    print(*method(results, backtest.sources, by_time=backtest.split == "time"), sep="\n")
    for finding in findings(results, backtest.ks[0]):
        print(f"\n{finding.title}.", *finding.sentences, sep="\n  ")


def _verdict(bundle: Bundle, registry: Registry, events: Sequence[Event], progress: Progress) -> Verdict:
    version = registry.active()
    if version is None:
        return Verdict(False, "it is the first")
    try:
        active = registry.load(version)
    except BundleError as error:
        return Verdict(False, f"the model that was active does not load ({str(error).rstrip('.')})")
    progress.say(f"Comparing with {version}")
    return compare(bundle, active, events)


def _validation_table(manifest: Manifest) -> TextTable:
    validation = manifest.validation
    return TextTable(
        f"Validation on {validation.baskets:,} baskets from {validation.start:%Y-%m-%d} on",
        ["strategy", "NDCG@10", "recall@10", "precision@10"],
        [
            [
                name + " (default)" * (name == manifest.default_strategy),
                *(f"{n:.4f}" for n in msgspec.structs.astuple(row)),
            ]
            for name, row in validation.scores.items()
        ],
    )


def _show(*text_tables: TextTable) -> None:
    console = Console(highlight=False)
    for title, (first, *others), rows, _ in text_tables:
        table = Table(first, *(Column(name, justify="right") for name in others), box=None, pad_edge=False)
        for row in rows:
            table.add_row(*row)
        console.print(title, table, "")
