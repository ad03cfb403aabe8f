"""The timing backtest as tables, for the terminal and the report alike."""

from nextbasket_training.backtest.forecasts import FADING_COUNTS, MODEL, RECENT, RECENT_REPEAT, ForecastResults
from nextbasket_training.backtest.tables import TextTable

_WHO_TERMS = {
    RECENT: "mail those whose last order is the latest.",
    RECENT_REPEAT: "the same, but first those who have ordered more than once.",
    FADING_COUNTS: "mail those with the most orders, an older order counting less.",
    "reached": "the share of those who then ordered that the mail would have gone to.",
    "AUC": "how often a customer who ordered was ranked above one who did not. Chance is 0.5.",
    "log loss": "how far off the probabilities were. Lower is better.",
}
_WHAT_TERMS = {"bought": "the share of those pairs that came true. There are as many as there were repeat purchases."}
_DUE_TERMS = {"days off": "the mean distance between the due date and the purchase. Lower is better."}


def forecast_tables(results: ForecastResults) -> list[TextTable]:
    tables = [
        TextTable(
            f"Who orders within {results.days} days: buyers reached by a mail to {results.mailed:,} customers",
            ["method", "reached", "AUC", "log loss"],
            [[name, f"{of.reach:.1%}", _figure(of.auc), _figure(of.log_loss)] for name, of in results.who.items()],
            _WHO_TERMS,
        ),
        TextTable(
            f"What they buy again: the best {results.repeat_purchases:,} pairs of a customer and a product",
            ["method", "bought"],
            [[name, f"{precision:.1%}"] for name, precision in results.line_precision.items()],
            _WHAT_TERMS,
        ),
    ]
    if due := results.due:
        rows = [[MODEL, f"{due.model:.1f}"], ["last purchase + mean gap", f"{due.mean_gap:.1f}"]]
        title = f"Due dates of {due.purchases:,} repeat purchases"
        tables.append(TextTable(title, ["method", "days off"], rows, _DUE_TERMS))
    return tables


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
