"""What everyone buys, now and in the long run, and what returning customers do."""

from nextbasket.customers.statistics import FADE_RATES, RECENT
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group
from nextbasket.shop.figures import FIGURES, SHARES

EXPECTED_SCALE = 1e-6
_PRIOR_BASKETS = 4
_FADE = 2 ** float(FADE_RATES[RECENT, 0])  # of `baskets_12`, with each basket


@group(dict.fromkeys(FIGURES, 1.0) | dict.fromkeys(FIGURES[SHARES], 1e-6), version=2)
def store_wide(candidates: Candidates, signals: Signals) -> Values:
    return dict(zip(FIGURES, candidates.figures, strict=True))


@group({"expected": EXPECTED_SCALE}, version=2)
def expected_share(candidates: Candidates, signals: Signals) -> Values:
    """The item's share of the customer's recent baskets, shrunk toward its share of everyone's."""
    recent_baskets = (1 - _FADE ** candidates.habits["baskets"]) / (1 - _FADE)
    purchases = _PRIOR_BASKETS * signals["trend_4"]
    purchases[candidates.own] += candidates.fading["baskets_12"]
    return {"expected": purchases / (recent_baskets + _PRIOR_BASKETS).astype("f4").take(candidates.owner)}
