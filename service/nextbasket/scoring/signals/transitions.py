"""What others bought next, after the items of this customer's last basket."""

import numpy as np

from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_PRIOR_BASKETS = 10  # of returning customers at large
_PRIOR_SHARE = 0.001  # keeps a lift modest where the item is rare


@group({"follows": 0.001, "follows_lift": None, "follows_most": None}, version=1, optional="transitions")
def transitions(candidates: Candidates, signals: Signals) -> Values:
    """The item's share of the baskets after each of those items: the mean; the mean and the greatest log lift."""
    if not candidates.followers:
        return {}
    share, lift, most = np.zeros((3, len(candidates.owner)), np.float32)
    summed = candidates.shop.catalogue.relations.successors.summed
    for request, sources in candidates.followers.items():
        mine = (candidates.owner == request).nonzero()[0]
        usual, rows = signals["returning_21"][mine], candidates.market_rows[mine]
        held = np.array([summed(each.holding, rows) for each in sources])
        shares = (held + _PRIOR_BASKETS * usual) / [[each.baskets + _PRIOR_BASKETS] for each in sources]
        lifts = np.log((shares + _PRIOR_SHARE) / (usual + _PRIOR_SHARE))
        share[mine], lift[mine], most[mine] = shares.mean(axis=0), lifts.mean(axis=0), lifts.max(axis=0)
    return {"follows": share, "follows_lift": lift, "follows_most": most}
