"""The visit's time of day and of the week, and whether the customer buys the item at such times."""

from nextbasket.customers.statistics import CLOCK
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

VISIT_CLOCK = ("hour_cos", "hour_sin", "weekday_cos", "weekday_sin")  # as `statistics.clock` gives them


@group(dict.fromkeys(VISIT_CLOCK), version=1, per_visit=True)
def visit_clock(candidates: Candidates, signals: Signals) -> Values:
    return dict(zip(VISIT_CLOCK, candidates.clock, strict=True))


@group({"same_hour": None, "same_weekday": None}, version=1)
def usual_time(candidates: Candidates, signals: Signals) -> Values:
    """The mean cosine between the visit's place on each circle and that of the earlier purchases, shrunk toward 0."""
    products = candidates.faded_sums[CLOCK] * candidates.clock.take(candidates.buyer, axis=1)
    cosines, sines = products[::2], products[1::2]
    same_hour, same_weekday = (cosines + sines) / (candidates.fading["baskets_50"] + 1)
    return {"same_hour": same_hour, "same_weekday": same_weekday}
