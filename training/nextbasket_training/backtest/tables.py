"""A backtest's figures as tables of text, for the terminal and the report alike."""

from typing import NamedTuple

from nextbasket_training.backtest.results import BASELINE, Lead, Results
from nextbasket_training.metrics import METRICS

_HEADINGS = ("recall", "precision", "F1", "NDCG", "hit rate", "MRR", "MAP")


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def headline(results: Results, k: int) -> str:
    name = results.default_strategy
    ours, theirs = results.strategies[name][k], results.strategies[BASELINE][k]
    text = (
        f"Scored {results.baskets:,} baskets of {results.users:,} users ({results.split}; at least "
        f"{results.min_history} earlier baskets). The default, {name}, has NDCG@{k} {ours.metrics['ndcg']:.4f}"
    )
    if name == BASELINE:
        return f"{text}."
    lead = ours.lead["ndcg"]
    verdict = "ahead" if lead.low > 0 else "behind" if lead.high < 0 else "too close to tell"
    return f"{text}, and {BASELINE} {theirs.metrics['ndcg']:.4f}: {verdict}, at {_interval(lead)} (95% interval)."


def tables(results: Results, k: int) -> list[TextTable]:
    rows = {name: by_k[k] for name, by_k in results.strategies.items()}
    groups = results.baskets_by_history
    return [
        TextTable(
            f"Top {k}",
            ["strategy", *_HEADINGS],
            [[name, *(f"{at.metrics[metric]:.4f}" for metric in METRICS)] for name, at in rows.items()],
        ),
        TextTable(
            f"Top {k}: lead over {BASELINE}, recall by kind of item, and catalogue coverage",
            ["strategy", "NDCG lead", "recall lead", "repeat", "new", "coverage"],
            [
                [
                    name,
                    *(_interval(at.lead[metric]) for metric in ("ndcg", "recall")),
                    *("" if recall is None else f"{recall:.4f}" for recall in (at.repeat_recall, at.new_recall)),
                    f"{at.coverage:.1%}",
                ]
                for name, at in rows.items()
            ],
        ),
        TextTable(
            f"NDCG@{k} by the user's number of earlier baskets",
            ["strategy", *groups],
            [
                *([name, *(f"{at.ndcg_by_history[group]:.4f}" for group in groups)] for name, at in rows.items()),
                ["(baskets)", *(f"{count:,}" for count in groups.values())],
            ],
        ),
    ]


def _interval(lead: Lead) -> str:
    return f"{lead.mean:+.4f} ± {lead.high - lead.mean:.4f}"
