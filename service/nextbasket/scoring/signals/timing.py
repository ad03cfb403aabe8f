"""How often and how lately the customer bought the item, counted in days."""

from nextbasket.scoring import empg
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group
from nextbasket.shop.figures import MONTH_DAYS

_FADING = ("days_7", "days_30", "days_120")  # see `statistics.FADING`
_DAYS = {"days_since_last": 0.1, "days_since_first": 1.0, "mean_gap_days": 1.0, "last_gap_days": 1.0}


@group(dict.fromkeys(_FADING, 0.02) | _DAYS, version=2)
def timing(candidates: Candidates, signals: Signals) -> Values:
    when = candidates.timing
    return {name: candidates.fading[name] for name in _FADING} | {
        "days_since_last": when.t * MONTH_DAYS,
        "days_since_first": (when.t + when.t_purch) * MONTH_DAYS,
        "mean_gap_days": when.t_mean * MONTH_DAYS,
        "last_gap_days": candidates.bought["gap_days"],
    }


@group({"empg": 0.1}, version=2)
def repurchase_rate(candidates: Candidates, signals: Signals) -> Values:
    collective = empg.collective_rate(candidates.timing, candidates.baskets, candidates.figures[:, candidates.own])
    return {"empg": empg.empg_rate(empg.personal_rate(candidates.timing), collective, signals.empg_threshold)}
