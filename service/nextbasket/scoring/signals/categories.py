"""What the customer buys in the item's category, and how readily that category is bought again."""

import numpy as np

from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group

_LOYALTY = ("category_again_next", "category_again_soon", "category_again_after_first")  # as in `Tables.loyalty`
_OWN = {"category_recent": 0.05, "category_this_week": 0.05, "category_items": 0.5}


@group({**_OWN, **dict.fromkeys(_LOYALTY)}, version=1)
def categories(candidates: Candidates, signals: Signals) -> Values:
    vocabulary = candidates.vocabulary
    if vocabulary.categories == 1:
        return {}
    category = vocabulary.category.take(candidates.bundle_index)
    cells, has_category = candidates.owner * vocabulary.categories + category, category[candidates.own] > 0
    size = len(candidates.queries) * vocabulary.categories
    amounts = {
        "category_recent": candidates.fading["baskets_12"] * has_category,
        "category_this_week": candidates.fading["days_7"] * has_category,
        "category_items": has_category,
    }
    sums = {name: np.bincount(cells[candidates.own], each, size).take(cells) for name, each in amounts.items()}
    return sums | dict(zip(_LOYALTY, vocabulary.loyalty.take(category, axis=1), strict=True))
