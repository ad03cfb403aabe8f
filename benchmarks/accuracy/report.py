"""The results as the Markdown tables of docs/accuracy.md."""

from collections.abc import Iterable, Mapping

from benchmarks.accuracy.data import DATA_SETS
from benchmarks.accuracy.papers import GAMMAS, KS

OTHER_SHOPS = ("tafeng-january", "journey-june", "retail-june", "journey-daily", "retail-small", "simulated")
PAPERS_GAMMA = {"tafeng": 0.3, "journey": 0.7}

Figures = Mapping[str, float]


def markdown(results: Mapping[str, dict]) -> str:
    def merged(name: str, *kinds: str) -> Figures:
        return {key: value for kind in kinds for key, value in results.get(f"{kind}-{name}", {}).items()}

    main = {name: merged(name, "peers", "main", "uses", "signals") for name in DATA_SETS}
    keys = dict.fromkeys(key for figures in main.values() for key in figures)
    sweeps = {name: merged(name, "prmnbr") for name in PAPERS_GAMMA if merged(name, "prmnbr")}
    tables = (
        {key: {name: figures[key] for name, figures in main.items() if key in figures} for key in keys},
        {name: merged(name, "peers", "other") for name in OTHER_SHOPS},
        {f"{name}, K = {k}": sweep[f"{PAPERS_GAMMA[name]} {k}"] for name, sweep in sweeps.items() for k in KS},
        {
            f"{name}, recall@15": {f"γ = {g}": sweep[f"{g} 15"]["recall"] for g in GAMMAS}
            for name, sweep in sweeps.items()
        },
        merged("instacart", "dream"),
    )
    return "\n\n".join(map(table, tables))


def table(rows: Mapping[str, Figures]) -> str:
    columns = list(dict.fromkeys(column for figures in rows.values() for column in figures))
    lines = [_line(["", *columns]), _line(["---"] * (len(columns) + 1))]
    lines += [_line([name, *(_number(figures.get(column)) for column in columns)]) for name, figures in rows.items()]
    return "\n".join(lines)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}" if value < 1 else f"{value:.1f}" if value < 40 else f"{value:,.0f}"
