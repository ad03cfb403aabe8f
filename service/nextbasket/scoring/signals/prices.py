"""What the item costs, and whether others' baskets show a discount now. All are zero for an item without a price."""

import numpy as np

from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_CHANGES = ("price_change_0", "price_change_1", "price_change_4")  # over `prices.HALF_LIVES`
_TENTHS = 10  # a change is in tenths of the usual price, roughly
_MOST_CHANGE, _MOST_LEVEL = 1.0, 5.0  # in logs; more is a mistake, or another product under the old id


@group(dict.fromkeys(("has_price", "price_level", "price_against_own", *_CHANGES)), version=1, optional="prices")
def prices(candidates: Candidates, signals: Signals) -> Values:
    """The log of the usual price over the shop's, and over that of the customer's items; and of the recent over it."""
    market = candidates.shop.market
    if (typical := market.prices.log_typical()) is None:
        return {}
    figures, own, requests = market.prices.figures(candidates.market_rows), candidates.own, len(candidates.queries)
    priced = figures.lines > 0
    level = (figures.log_usual - typical).clip(-_MOST_LEVEL, _MOST_LEVEL) * priced
    own_sums, own_items = (np.bincount(candidates.buyer, each[own], requests) for each in (level, priced))
    own_level = own_sums / (own_items + 1)
    current = (candidates.at_s >= market.trends_since_s).take(candidates.owner)
    changes = _TENTHS * figures.changes.clip(-_MOST_CHANGE, _MOST_CHANGE) * current
    return {
        "has_price": priced,
        "price_level": level,
        "price_against_own": (level - own_level.take(candidates.owner)) * priced,
        **dict(zip(_CHANGES, changes, strict=True)),
    }
