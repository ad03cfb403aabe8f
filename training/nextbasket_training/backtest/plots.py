"""The report's plots, as SVG that suits a light page and a dark one."""

import io
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from nextbasket_training.backtest.calibration import Calibration
from nextbasket_training.backtest.results import Results

PLOTTED_KS = (1, 3, 5, 10, 15, 20, 30)
_GRAY, _GREEN = "#7d8a84", "#1f9e7a"
_COLORS = {"learned": _GREEN, "hybrid": "#4c8fd6", "prmnbr": "#a678d0", "popular": "#d98e2b"}


class Plot(NamedTuple):
    title: str
    caption: str
    svg: str


def plots(results: Results) -> list[Plot]:
    """`results` hold `PLOTTED_KS`."""
    how_to_read = "On the line, yes. Below it, the model promises too much. A larger dot holds more cases."
    found = [
        Plot(
            "Lead over most bought, by the list's length",
            "Above zero is better than most bought. Each band is a 95% interval.",
            _lead_by_k(results),
        ),
        Plot(
            "Is a product given 30% bought 30% of the time?",
            f"{how_to_read} The mean gap (expected calibration error) is {results.calibration.expected_error:.1%}.",
            _calibration(results.calibration, "score of learned, in the top 10", "share bought"),
        ),
    ]
    if forecast := results.forecast:
        found.append(
            Plot(
                "Does a customer given 30% order 30% of the time?",
                f"{how_to_read} The mean gap is {forecast.calibration.expected_error:.1%}.",
                _calibration(forecast.calibration, f"chance of an order in {forecast.days} days", "share who ordered"),
            )
        )
    return found


def _lead_by_k(results: Results) -> str:
    figure, axes = _plot("length of the list", "lead in NDCG")
    axes.axhline(0, color=_GRAY, linewidth=1)
    for name, color in _COLORS.items():
        ks = sorted(results.strategies[name])
        leads = [results.strategies[name][k].lead["ndcg"] for k in ks]
        axes.plot(ks, [lead.mean for lead in leads], marker=".", label=name, color=color)
        lows, highs = [lead.low for lead in leads], [lead.high for lead in leads]
        axes.fill_between(ks, lows, highs, alpha=0.15, color=color, linewidth=0)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, labelcolor=_GRAY)
    return _svg(figure)


def _calibration(calibration: Calibration, x_label: str, y_label: str) -> str:
    bins = calibration.bins
    figure, axes = _plot(x_label, y_label)
    axes.plot([0, 1], [0, 1], color=_GRAY, linewidth=1)
    sizes = [10 + 200 * b.items / max(b.items for b in bins) for b in bins]
    axes.scatter([b.predicted for b in bins], [b.observed for b in bins], sizes, color=_GREEN, zorder=3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return _svg(figure)


def _plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.7, 3.3), layout="constrained")
    axes = figure.add_subplot()
    axes.set_xlabel(x_label, color=_GRAY)
    axes.set_ylabel(y_label, color=_GRAY)
    axes.tick_params(colors=_GRAY)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GRAY)
    return figure, axes


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
