"""What the model made of the customer's history, at their last write."""

from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group


@group({"correlation": None, "neighbours": None}, version=1)
def neighbours(candidates: Candidates, signals: Signals) -> Values:
    return {"correlation": candidates.terms["correlation"], "neighbours": candidates.terms["neighbours"]}
