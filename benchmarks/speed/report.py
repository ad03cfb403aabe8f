"""Results as JSON, as a Markdown table and as a plot."""

from datetime import datetime
from pathlib import Path

import msgspec
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SOAK_MEMORY = "worker's MB"
_MET, _MISSED, _OTHER = "#1b7f5c", "#c2410c", "#9aa3ad"


class Row(msgspec.Struct):
    """A target bounds the ratio where the value stands beside another, and else the value."""

    what: str
    value: float
    unit: str
    beside: str = ""
    other: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def judged(self) -> float:
        return self.value if self.other is None else self.value / self.other

    @property
    def margin(self) -> float | None:
        """How many times better than its target."""
        if self.at_least:
            return self.judged / self.at_least
        return self.at_most / self.judged if self.at_most else None


class Result(msgspec.Struct):
    measured: datetime
    rows: list[Row]
    samples: dict[str, list[float]]
    requests: int
    failed: int


def table(results: dict[str, Result]) -> str:
    lines = ["| what | measured | beside | ratio | target | |", "|---|--:|---|--:|---|---|"]
    for result in results.values():
        for row in result.rows:
            beside = "" if row.other is None else f"{row.beside}: {_amount(row.other, row.unit)}"
            ratio = "" if row.other is None else f"{row.judged:#.3g}"
            target = f"≥ {row.at_least:,g}" if row.at_least else f"≤ {row.at_most:,g}" if row.at_most else ""
            verdict = "" if row.margin is None else "met" if row.margin >= 1 else "**missed**"
            if result.failed:
                verdict = f"**void**: {result.failed:,} requests failed"
            lines.append(f"| {row.what} | {_amount(row.value, row.unit)} | {beside} | {ratio} | {target} | {verdict} |")
    requests, failed = sum(each.requests for each in results.values()), sum(each.failed for each in results.values())
    return "\n".join([*lines, "", f"{failed:,} of {requests:,} requests failed.", ""])


def plot(results: dict[str, Result], path: Path) -> None:
    valid = {name: result for name, result in results.items() if not result.failed}
    figure = Figure((11, 6), layout="constrained")
    panels = figure.subplot_mosaic([["servers", "targets"], ["soak", "targets"]], width_ratios=(1, 1.1))
    _targets(panels["targets"], [row for result in valid.values() for row in result.rows])
    for name, draw in (("servers", _servers), ("soak", _soak)):
        if name in valid:
            draw(panels[name], valid[name])
        else:
            panels[name].set_visible(False)
    for axes in panels.values():
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"
    return number + unit if unit.startswith("/") else f"{number} {unit}"


def _servers(axes: Axes, result: Result) -> None:
    rates = {"nextbasket": result.rows[0].value} | {row.beside: row.other or 0 for row in result.rows}
    names = sorted(rates, key=rates.__getitem__)
    colours = [_MET if name == "nextbasket" else _OTHER for name in names]
    axes.bar_label(axes.barh(names, [rates[name] for name in names], color=colours), fmt="{:,.0f}", padding=3)
    axes.margins(x=0.2)
    axes.set(title="Requests a second on one core")


def _soak(axes: Axes, result: Result) -> None:
    memory = result.samples[SOAK_MEMORY]
    axes.plot([100 * n / len(memory) for n in range(len(memory))], memory, color=_MET)
    axes.set(title="A worker's memory", xlabel=f"% of a {result.rows[0].what}", ylabel="MB")
    axes.set_ylim(0, max(memory) * 1.15)


def _targets(axes: Axes, rows: list[Row]) -> None:
    margins = [(f"{row.what}\nbeside {row.beside}" if row.beside else row.what, m) for row in rows if (m := row.margin)]
    for place, (_, margin) in enumerate(margins):
        bar = axes.barh(place, margin - 1, left=1, color=_MET if margin >= 1 else _MISSED)
        axes.bar_label(bar, [f"{margin:.2f}×"], padding=3, fontsize=8)
    axes.set_yticks(range(len(margins)), [label for label, _ in margins], fontsize=7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}×" if x >= 1 else f"1/{1 / x:g}")
    axes.use_sticky_edges = False
    axes.margins(x=0.2, y=0.02)
    axes.invert_yaxis()
    axes.set(title="Times better than the target")
