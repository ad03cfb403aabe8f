"""What a backtest found, in a shop's words, for the terminal and the report alike."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nextbasket_training.backtest.comparison import MIN_BASKETS
from nextbasket_training.backtest.forecasts import MAILED_SHARE, MODEL, MOST_CUSTOMERS, ForecastResults
from nextbasket_training.backtest.results import BASELINE, AtK, Lead, Period, Results

Outcome = Literal["ahead", "behind", "level"]

_TITLES: dict[Outcome, str] = {
    "ahead": "The model beats a list of each customer's most bought products",
    "behind": "The model loses to a list of each customer's most bought products",
    "level": "The model is not clearly better than a list of each customer's most bought products",
}
_ADVICE: dict[Outcome, str] = {
    "ahead": "",
    "behind": "Serve most bought (strategy=frequency) for now, and try again with a longer export.",
    "level": "Most bought (strategy=frequency) may serve you as well. A longer export may tell them apart.",
}
_RANKING: dict[Outcome, str] = {
    "ahead": "The model is better than most bought at putting what is bought near the top.",
    "behind": "The model is worse than most bought at putting what is bought near the top.",
    "level": "The model is not clearly better or worse than most bought at putting what is bought near the top.",
}


class Figure(NamedTuple):
    label: str
    value: float
    text: str


class Finding(NamedTuple):
    outcome: Outcome
    title: str
    sentences: list[str]
    caption: str  # of the figures
    figures: list[Figure]  # the model's first


def model_strategy(results: Results) -> str:
    """The one that stands for the model: the default, unless training chose the baseline itself."""
    return "learned" if results.default_strategy == BASELINE else results.default_strategy


def findings(results: Results, k: int) -> list[Finding]:
    found = [_suggestions(results, k)]
    if results.forecast and results.forecast.ordered:
        found.append(_reminders(results.forecast))
    return found


def method(results: Results, sources: Sequence[str], by_time: bool) -> list[str]:
    """Sentences on which orders the model learned from, and which it was tested on."""
    history, future = _described(results.history), _described(results.future)
    if by_time:
        sentences = [
            f"The model learned from {history}. It was then tested on {future}.",
            "Each of those was predicted at its own time, from earlier orders only.",
        ]
    else:
        sentences = [
            f"The model was tested on each customer's last order: {future}. It learned from their other {history}.",
            "Where the periods overlap, the model has seen other customers' later orders, as no live shop could. "
            "Use this split to compare with papers, and the split by time to decide.",
        ]
    earlier = _counted(results.min_history, "earlier order")
    scored = f"Suggestions are scored on {_counted(results.baskets, 'order')} by {_counted(results.users, 'customer')}"
    scored += f" who had at least {earlier}." if results.min_history else "."
    return [f"Orders from {', '.join(sources)}."] * bool(sources) + [*sentences, scored]


def _suggestions(results: Results, k: int) -> Finding:
    ours, theirs = (results.strategies[name][k] for name in (model_strategy(results), BASELINE))
    by_count, by_rank = _outcome(ours.lead["precision"]), _outcome(ours.lead["ndcg"])
    clear = {by_count, by_rank} - {"level"}
    outcome: Outcome = clear.pop() if len(clear) == 1 else "level"
    title, advice = _TITLES[outcome], _ADVICE[outcome] if results.default_strategy != BASELINE else ""
    if results.baskets < MIN_BASKETS:
        outcome, title = (
            "level",
            f"With only {_counted(results.baskets, 'test order')}, it is too early to judge the model",
        )
        advice = f"A verdict takes {MIN_BASKETS} orders of returning customers: export a longer period."
    lists = {"Model": ours, "Most bought": theirs, "Best sellers": results.strategies["popular"][k]}
    hits = {name: k * at_k.metrics["precision"] for name, at_k in lists.items()}
    sentences = [
        f"Of its {_counted(k, 'suggestion')} for an order, {hits['Model']:.2f} were bought on average, against "
        f"{hits['Most bought']:.2f} for most bought{_difference(ours, theirs, by_count)}.",
        f"The shop's best sellers had {hits['Best sellers']:.2f}, and an order held {results.items_per_basket:.1f} "
        "products in all.",
        _RANKING[by_rank],
        f"At least one suggestion was bought in {ours.metrics['hit_rate']:.0%} of the orders, against "
        f"{theirs.metrics['hit_rate']:.0%}.",
        _fallback(results.default_strategy),
        advice,
    ]
    figures = [Figure(name, bought, f"{bought:.2f}") for name, bought in hits.items()]
    return Finding(outcome, title, list(filter(None, sentences)), f"Bought, of {k} suggested", figures)


def _difference(ours: AtK, theirs: AtK, outcome: Outcome) -> str:
    lead, base = ours.lead["precision"], theirs.metrics["precision"]
    if outcome == "level":
        return ": a difference that chance could explain"
    if not base:
        return ""
    least, most = sorted(abs(bound) / base for bound in (lead.low, lead.high))
    word = "more" if outcome == "ahead" else "fewer"
    return f": {abs(lead.mean) / base:.0%} {word} ({least:.0%} to {most:.0%}, allowing for chance)"


def _fallback(default_strategy: str) -> str:
    if default_strategy == BASELINE:
        return "Training's own check favoured most bought, so that is the default; strategy=learned gives the model."
    if default_strategy != "learned":
        return f"These figures are of {default_strategy}, which training chose because learned lost to most bought."
    return ""


def _reminders(results: ForecastResults) -> Finding:
    rule = max((name for name in results.who if name != MODEL), key=lambda name: results.who[name].reach)
    ours, theirs = results.who[MODEL].reach, results.who[rule].reach
    reached, by_rule = round(ours * results.ordered), round(theirs * results.ordered)
    outcome: Outcome = "ahead" if reached > by_rule else "behind" if reached < by_rule else "level"
    difference = f"{abs(reached - by_rule):,} {'more' if outcome == 'behind' else 'fewer'}"
    sample = "a sample of " if results.customers == MOST_CUSTOMERS else ""
    sentences = [
        f"Of {sample}{_counted(results.customers, 'customer')}, {results.ordered:,} ordered again in the "
        f"{_counted(results.days, 'day')} from {results.start:%Y-%m-%d}; the model expected {results.expected:,.0f}.",
        f"A mail to the {results.mailed:,} whom it thought likeliest would have reached {reached:,} of them.",
        f"The best simple rule, {rule}, would have reached {'as many' if outcome == 'level' else difference}.",
    ]
    title = f"A reminder to {MAILED_SHARE:.0%} of the customers would have reached {ours:.0%} of those who came back"
    if outcome == "behind":
        title += ", and a simple rule more"
    figures = [Figure(name, reach, f"{reach:.0%}") for name, reach in (("Model", ours), ("Best simple rule", theirs))]
    return Finding(outcome, title, sentences, "Returning buyers reached", figures)


def _outcome(lead: Lead) -> Outcome:
    return "ahead" if lead.low > 0 else "behind" if lead.high < 0 else "level"


def _described(period: Period) -> str:
    return f"{_counted(period.baskets, 'order')} from {period.first:%Y-%m-%d} to {period.last:%Y-%m-%d}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
