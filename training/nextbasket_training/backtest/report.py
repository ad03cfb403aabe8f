"""One HTML file that needs nothing beside it."""

import io
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nextbasket_training.backtest.results import BASELINE, Results
from nextbasket_training.backtest.tables import headline, tables

PLOTTED_KS = (1, 3, 5, 10, 15, 20, 30)
_PLOTTED_STRATEGIES = ("learned", "hybrid", "prmnbr", "popular")


def html_report(results: Results, ks: Sequence[int]) -> str:
    """`results` hold `PLOTTED_KS` too; tables show only `ks`."""
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("report.html")
    return template.render(
        headline=headline(results, ks[0]),
        plots=[_lead_by_k(results), _calibration(results)],
        tables=[table for k in ks for table in tables(results, k)],
    )


def _lead_by_k(results: Results) -> str:
    figure, axes = _plot(f"Lead over {BASELINE}, with 95% intervals", "K", "NDCG@K")
    axes.axhline(0, color="gray", linewidth=1)
    for name in _PLOTTED_STRATEGIES:
        ks = sorted(results.strategies[name])
        leads = [results.strategies[name][k].lead["ndcg"] for k in ks]
        axes.plot(ks, [lead.mean for lead in leads], marker=".", label=name)
        axes.fill_between(ks, [lead.low for lead in leads], [lead.high for lead in leads], alpha=0.15)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    return _svg(figure)


def _calibration(results: Results) -> str:
    bins, error = results.calibration.bins, results.calibration.expected_error
    figure, axes = _plot(f"Calibration of learned: expected error {error:.3f}", "score in the top 10", "share bought")
    axes.plot([0, 1], [0, 1], color="gray", linewidth=1)
    sizes = [10 + 200 * b.items / max(b.items for b in bins) for b in bins]
    axes.scatter([b.predicted for b in bins], [b.observed for b in bins], sizes)
    return _svg(figure)


def _plot(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 3.8), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
