"""The timing backtest as a sentence and tables, for the terminal and the report alike."""

from nextbasket_training.backtest.forecasts import MAILED_SHARE, MODEL, RECENT_REPEAT, ForecastResults
from nextbasket_training.backtest.tables import TextTable


def forecast_headline(results: ForecastResults) -> str:
    ours, theirs = (results.who[name].reach for name in (MODEL, RECENT_REPEAT))
    return (
        f"Of {results.customers:,} customers, {results.ordered:,} ordered in the {results.days} days from "
        f"{results.start:%Y-%m-%d}, and the model expected {results.expected:,.0f}. A reminder to its likeliest "
        f"{MAILED_SHARE:.0%} would have reached {ours:.0%} of those who ordered, and one to as many of the most "
        f"recent repeat customers {theirs:.0%}."
    )


def forecast_tables(results: ForecastResults) -> list[TextTable]:
    tables = [
        TextTable(
            f"Who orders within {results.days} days: buyers reached by a mail to {results.mailed:,} customers",
            ["method", "reached", "AUC", "log loss"],
            [[name, f"{of.reach:.1%}", _figure(of.auc), _figure(of.log_loss)] for name, of in results.who.items()],
        ),
        TextTable(
            f"What they buy again: the best {results.repeat_purchases:,} pairs of a customer and an item",
            ["method", "bought"],
            [[name, f"{precision:.1%}"] for name, precision in results.line_precision.items()],
        ),
    ]
    if due := results.due:
        rows = [[MODEL, f"{due.model:.1f}"], ["last purchase + mean gap", f"{due.mean_gap:.1f}"]]
        tables.append(TextTable(f"Due dates of {due.purchases:,} repeat purchases", ["method", "days off"], rows))
    return tables


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
