"""The picture of the manual: the servers at each load, and a worker's memory in the soak."""

from pathlib import Path
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.speed.report import Result
from benchmarks.speed.servers import LOADS, OURS, sample_name
from benchmarks.speed.soak import SOAK_MEMORY, SOAK_MINUTES

_COLOURS = {OURS: "#1b7f5c", "MLServer": "#5b6673", "BentoML": "#aab2bb"}


def plot(results: dict[str, Result], path: Path) -> None:
    figure = Figure((11, 3.8), layout="constrained")
    panels = figure.subplot_mosaic([["servers", "soak"]], width_ratios=(1.6, 1))
    for name, draw in (("servers", _servers), ("soak", _soak)):
        panels[name].spines[["top", "right"]].set_visible(False)
        if name in results:
            draw(panels[name], results[name])
        else:
            panels[name].set_visible(False)
    figure.savefig(path, dpi=110)


def _servers(axes: Axes, result: Result) -> None:
    width = 1 / (len(_COLOURS) + 0.6)
    for shift, (name, colour) in enumerate(_COLOURS.items(), -1):
        rates = [median(result.samples[sample_name(name, connections)]) for connections in LOADS]
        bars = axes.bar([place + shift * width for place in range(len(LOADS))], rates, width, color=colour, label=name)
        axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=8)
    axes.set_xticks(range(len(LOADS)), map(str, LOADS))
    axes.set(title="Requests a second on one core, each server at its best", xlabel="connections")
    axes.legend(frameon=False, loc="upper left")


def _soak(axes: Axes, result: Result) -> None:
    memory = result.samples[SOAK_MEMORY]
    axes.plot(result.samples[SOAK_MINUTES], memory, color=_COLOURS[OURS])
    axes.set(title="A worker's memory under mixed traffic", xlabel="minutes", ylabel="MB")
    axes.set_ylim(0, max(memory) * 1.15)
