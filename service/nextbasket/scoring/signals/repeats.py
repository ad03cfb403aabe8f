"""How often and how lately the customer bought the item, counted in baskets."""

import numpy as np

from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_FADING = ("baskets_1", "baskets_3", "baskets_12", "baskets_50", "focus")  # see `statistics.FADING`
SCALES = dict.fromkeys(_FADING, 0.02) | {
    "count": 0.3,
    "baskets_since_last": 0.3,  # this and the next signal count the coming basket too
    "baskets_since_first": 0.3,
    "lines_since_last": 1.0,
    "last_gap_baskets": 0.5,  # 32 where the last 32 baskets hold no earlier purchase
    "quantity": 0.3,
}


@group(SCALES, version=1)
def repeats(candidates: Candidates, signals: Signals) -> Values:
    bought, coming_basket = candidates.bought, candidates.baskets + 1
    earlier = bought["pattern"] >> 1
    return {name: candidates.fading[name] for name in _FADING} | {
        "count": bought["count"],
        "baskets_since_last": coming_basket - bought["last_basket"],
        "baskets_since_first": coming_basket - bought["first_basket"],
        "lines_since_last": candidates.habits["lines"].take(candidates.buyer) - bought["last_line"],
        "last_gap_baskets": np.bitwise_count(earlier ^ (earlier - 1)),  # the place of its lowest set bit
        "quantity": bought["quantity"],
    }
