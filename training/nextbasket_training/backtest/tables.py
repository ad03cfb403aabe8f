"""A backtest's figures as tables of text, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import NamedTuple

from nextbasket_training.backtest.results import BASELINE, Lead, Results
from nextbasket_training.metrics import METRICS

STRATEGY_TERMS = {
    "learned": "the model, which blends all that is known of the customer, the product and the day.",
    "hybrid, hybrid_mpg": "the neural network, plus the rate at which a product is bought again.",
    "prmnbr": "the neural network alone.",
    "empg, mpg": "the rate at which a product is bought again, alone.",
    "frequency": "most bought. The customer's own most bought products, filled up with best sellers.",
    "popular": "the shop's best sellers, the same for everybody.",
}
_METRIC_TERMS = {  # in the order of METRICS
    "recall": "the share of an order's products that were on the list.",
    "precision": "the share of the list that was bought.",
    "F1": "a mean of those two, which leans to the lower.",
    "NDCG": "1 when all that was bought heads the list, 0 when none of it is listed. A hit counts more near the top.",
    "hit rate": "the share of orders that held at least one product of the list.",
    "MRR": "1 when the first hit is in first place, 1/2 in second, and so on.",
    "MAP": "the precision down to each hit, averaged. Like NDCG, it rewards hits near the top.",
}
_LEAD_TERMS = {
    "lead": "the strategy's figure minus that of most bought, ± its 95% margin. Within the margin, it may be chance.",
    "repeat": "recall of the products that the customer had bought before.",
    "new": "recall of the products that they had not.",
    "coverage": "the share of all products sold that appeared on some list.",
}
_HISTORY_TERMS = {"0": "a first order, for which only best sellers can be suggested. This table has every test order."}


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    terms: Mapping[str, str] = {}  # what its words mean


def tables(results: Results, k: int) -> list[TextTable]:
    rows = {name: by_k[k] for name, by_k in results.strategies.items()}
    groups = results.baskets_by_history
    return [
        TextTable(
            f"Top {k}: means over the orders, where higher is better",
            ["strategy", *_METRIC_TERMS],
            [[name, *(f"{at.metrics[metric]:.4f}" for metric in METRICS)] for name, at in rows.items()],
            _METRIC_TERMS,
        ),
        TextTable(
            f"Top {k}: lead over {BASELINE}, recall by kind of product, and coverage",
            ["strategy", "NDCG lead", "recall lead", "repeat", "new", "coverage"],
            [
                [
                    name,
                    *("" if name == BASELINE else _interval(at.lead[metric]) for metric in ("ndcg", "recall")),
                    *("" if recall is None else f"{recall:.4f}" for recall in (at.repeat_recall, at.new_recall)),
                    f"{at.coverage:.1%}",
                ]
                for name, at in rows.items()
            ],
            _LEAD_TERMS,
        ),
        TextTable(
            f"Top {k}: NDCG by the customer's number of earlier orders",
            ["strategy", *groups],
            [
                *([name, *(f"{at.ndcg_by_history[group]:.4f}" for group in groups)] for name, at in rows.items()),
                ["(orders)", *(f"{count:,}" for count in groups.values())],
            ],
            _HISTORY_TERMS if "0" in groups else {},
        ),
    ]


def _interval(lead: Lead) -> str:
    return f"{lead.mean:+.4f} ± {lead.high - lead.mean:.4f}"
