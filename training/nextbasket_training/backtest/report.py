"""One HTML file that needs nothing beside it: the verdict, then some customers' lists, then the figures."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from nextbasket.model.train_options import BacktestOptions
from nextbasket_training.backtest.examples import Example
from nextbasket_training.backtest.forecast_tables import forecast_tables
from nextbasket_training.backtest.plots import plots
from nextbasket_training.backtest.results import Results
from nextbasket_training.backtest.tables import STRATEGY_TERMS, tables
from nextbasket_training.backtest.verdict import findings, method, model_strategy


def html_report(results: Results, examples: Sequence[Example], options: BacktestOptions) -> str:
    """`results` hold `PLOTTED_KS` too; tables show only the options' `ks`."""
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return environment.get_template("report.html").render(
        sources=options.sources,
        findings=findings(results, options.ks[0]),
        method=method(results, options.sources, by_time=options.split == "time"),
        examples=examples,
        plots=plots(results),
        strategies=STRATEGY_TERMS,
        model_strategy=model_strategy(results),
        suggestion_tables=[table for k in options.ks for table in tables(results, k)],
        forecast_tables=forecast_tables(results.forecast) if results.forecast else [],
    )
