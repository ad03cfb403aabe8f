"""What others bought next, after the items of this customer's last basket."""

import numpy as np

from nextbasket.arrays import Floats, Indices
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_PRIOR_BASKETS = 10  # of returning customers at large
_PRIOR_SHARE = 0.001  # keeps a lift modest where the item is rare


@group({"follows": 0.001, "follows_lift": None, "follows_most": None}, version=1, optional="transitions")
def transitions(candidates: Candidates, signals: Signals) -> Values:
    """The item's share of the baskets after each of those items: the mean; the mean and the greatest log lift."""
    if not candidates.followers:
        return {}
    places, held, baskets = _pairs(candidates)
    usual, length = signals["returning_21"].take(places), len(candidates.owner)
    shares = (held + _PRIOR_BASKETS * usual) / (baskets + _PRIOR_BASKETS)
    lifts = np.log((shares + _PRIOR_SHARE) / (usual + _PRIOR_SHARE))
    sources, most = np.maximum(np.bincount(places, minlength=length), 1), np.zeros(length, np.float32)
    most[places] = -np.inf
    np.maximum.at(most, places, lifts)
    share, lift = (np.bincount(places, each, length) / sources for each in (shares, lifts))
    return {"follows": share, "follows_lift": lift, "follows_most": most}


def _pairs(candidates: Candidates) -> tuple[Indices, Floats, Floats]:
    """For each candidate and item of its customer's last basket: the candidate's position, the baskets after that
    item that held the candidate, and all baskets after it."""
    summed = candidates.shop.catalogue.relations.successors.summed
    places, held, baskets = [], [], []
    for request, sources in candidates.followers.items():
        mine = (candidates.owner == request).nonzero()[0]
        rows = candidates.market_rows.take(mine)
        for followers in sources:
            places.append(mine)
            held.append(summed(followers.holding, rows))
            baskets.append(followers.baskets)
    return np.concatenate(places), np.concatenate(held), np.array(baskets, np.float32).repeat(list(map(len, places)))
