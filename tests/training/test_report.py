import pytest
from msgspec.structs import replace

from nextbasket.model.train_options import BacktestOptions
from nextbasket.scoring.query import STRATEGIES
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.examples import examples
from nextbasket_training.backtest.forecasts import MODEL, RECENT, CustomerScores, forecast_results
from nextbasket_training.backtest.predictions import asking, predict
from nextbasket_training.backtest.report import html_report
from nextbasket_training.backtest.results import Lead, results_of
from nextbasket_training.backtest.splits import at_time, last_baskets
from nextbasket_training.backtest.verdict import findings, method
from nextbasket_training.timeline import timeline
from tests.planted import planted_histories

EVENTS = timeline((f"{user_id}@example.com", baskets) for user_id, baskets in planted_histories(users=20, seed=3))
SPLIT = at_time(EVENTS)
AHEAD, LEVEL, BEHIND = Lead(0.05, 0.02, 0.08), Lead(0.01, -0.01, 0.03), Lead(-0.05, -0.08, -0.02)


@pytest.fixture(scope="module")
def predictions(bundle):
    return predict(SPLIT, {name: asking(bundle, name, 10) for name in STRATEGIES})


@pytest.fixture(scope="module")
def results(bundle, predictions):
    return results_of(predictions, bundle.manifest, SPLIT, [10], 1, forecast_results(bundle, SPLIT))


def with_leads(results, precision, ndcg, default_strategy="learned"):
    """Most bought has two hits in ten."""
    measured = results.strategies["learned"][10]
    theirs = replace(measured, metrics=measured.metrics | {"precision": 0.2})
    ours = replace(
        measured,
        metrics=measured.metrics | {"precision": 0.2 + precision.mean},
        lead={"precision": precision, "ndcg": ndcg},
    )
    strategies = {"learned": {10: ours}, "frequency": {10: theirs}, "popular": {10: theirs}}
    return replace(results, baskets=1_000, strategies=strategies, default_strategy=default_strategy)


@pytest.mark.parametrize(
    ("precision", "ndcg", "title", "size"),
    [
        (AHEAD, AHEAD, "beats", "2.50 were bought on average, against 2.00 for most bought: 25% more (10% to 40%"),
        (
            BEHIND,
            BEHIND,
            "loses to",
            "1.50 were bought on average, against 2.00 for most bought: 25% fewer (10% to 40%",
        ),
        (LEVEL, LEVEL, "not clearly better", "chance could explain"),
        (LEVEL, BEHIND, "loses to", "chance could explain"),
        (AHEAD, BEHIND, "not clearly better", "25% more"),
    ],
)
def test_the_verdict_says_who_wins_and_by_how_much(results, precision, ndcg, title, size):
    finding = findings(with_leads(results, precision, ndcg), 10)[0]
    assert title in finding.title and size in finding.sentences[0]


def test_a_handful_of_orders_gives_no_verdict(results):
    finding = findings(replace(with_leads(results, AHEAD, AHEAD), baskets=6), 10)[0]
    assert finding.outcome == "level" and "only 6 test orders" in finding.title


def test_a_model_that_training_set_aside_is_said_to_lose(results):
    finding = findings(with_leads(results, BEHIND, BEHIND, default_strategy="frequency"), 10)[0]
    assert "loses to" in finding.title and "that is the default" in finding.sentences[-1]


def test_reminders_are_held_against_the_best_simple_rule(results):
    who = {name: CustomerScores(reach, None, None) for name, reach in {MODEL: 0.4, "other": 0.3, RECENT: 0.5}.items()}
    finding = findings(replace(results, forecast=replace(results.forecast, who=who, ordered=200)), 10)[1]
    assert finding.outcome == "behind" and "40% of those who came back" in finding.title
    assert (
        "reached 80 of them" in finding.sentences[1] and f"{RECENT}, would have reached 20 more" in finding.sentences[2]
    )


def test_only_the_split_by_time_is_said_to_use_earlier_orders_alone(bundle, predictions, results):
    last = results_of(predictions, bundle.manifest, last_baskets(EVENTS, 1), [10], 1)
    by_time, by_last = " ".join(method(results, ["a.csv"], True)), " ".join(method(last, ["a.csv"], False))
    assert "earlier orders only" in by_time and f"{len(SPLIT.history)} orders from 2024-01-0" in by_time
    assert "earlier orders only" not in by_last and "other customers' later orders" in by_last


def test_examples_run_from_good_to_poor_and_mark_what_was_both_listed_and_bought(predictions):
    shown = examples(predictions, "learned", 10, 1, [])
    assert [example.case for example in shown] == ["A good case", "A typical case", "A poor case"]
    for example in shown:
        bought, suggested = ({product.name for product in each} for each in (example.bought, example.suggested))
        for products in (example.bought, example.suggested):
            assert {product.name for product in products if product.hit} == bought & suggested


def test_the_report_leads_with_the_verdict_keeps_names_as_text_and_holds_no_email_address(predictions, results):
    items = [ItemFacts(item_id, f"<i>{item_id}") for event in EVENTS for item_id in event.basket.items]
    page = html_report(results, examples(predictions, "learned", 10, 1, items), BacktestOptions(sources=("<i>.csv",)))
    assert page.index("were bought on average") < page.index("What they bought") < page.index("<table")
    assert "&lt;i&gt;staple" in page and "<i>" not in page and "example.com" not in page
