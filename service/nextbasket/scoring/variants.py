"""What buying one variant says about the others: they become candidates, and gain some of its score."""

import numpy as np

from nextbasket.arrays import Floats, Indices
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.cells import cells_of, greatest_in_cell
from nextbasket.scoring.purchases import Purchases
from nextbasket.scoring.ranking import ranked
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.shop import Shop
from nextbasket.shop.variants import NO_GROUP

OFFERING_ITEMS = 6  # of a customer's, whose groups offer candidates
SWITCH_SHARE = 0.05  # of a bought variant's score, for the other one of a pair; see docs/merchandising.md
_OFFERED_PLACES = np.array([0, 1, 2, np.iinfo(np.int32).max])  # in a group: its three best sellers, and its newest


class VariantOffers:
    """Picks each group's variants by the bundle's order of best sellers, which is fixed and alike in all workers."""

    def __init__(self, shop: Shop, vocabulary: Vocabulary) -> None:
        self._shop, self._vocabulary = shop, vocabulary
        self._made_for: object = None
        self._offered = np.zeros((0, len(_OFFERED_PLACES)), np.intp)  # item rows, by group

    def of(self, bought: Purchases, requests: int) -> tuple[Indices, Indices]:
        """Owners and item rows, with repeats, from the groups that each customer bought last."""
        groups = self._shop.catalogue.relations.variants.groups_of(bought.item_rows)
        last_basket = bought.rows["last_basket"].astype(np.float32)
        latest_first = ranked(last_basket, bought.owner, groups != NO_GROUP, requests)
        offering = np.concatenate([positions[:OFFERING_ITEMS] for positions in latest_first])
        rows = self._table().take(groups.take(offering), axis=0)
        return bought.owner.take(offering).repeat(rows.shape[1]), rows.ravel()

    def _table(self) -> Indices:
        relations = self._shop.catalogue.relations
        if self._made_for != (relations.variants, relations.successors):
            self._made_for, variants = (relations.variants, relations.successors), relations.variants
            rows = variants.rows
            order = np.lexsort(
                (self._shop.items.keys[rows], self._vocabulary.bundle_index(rows), variants.groups_of(rows))
            )
            places = variants.starts[:, None] + np.minimum(_OFFERED_PLACES, variants.sizes[:, None] - 1)
            self._offered = relations.successors.current(rows[order][places])
        return self._offered


def with_variant_evidence(candidates: Candidates, scores: Floats) -> Floats:
    """Raises each variant by a share of the best score among those of its group that the customer has bought."""
    variants = candidates.shop.catalogue.relations.variants
    groups = variants.groups_of(candidates.item_rows)
    members = groups.nonzero()[0]
    bought = members < len(candidates.bought)
    # Scores are not negative, so their bits compare as they do.
    evidence = (scores.take(members).view(np.int32).astype(np.int64) + 1) * bought
    places = greatest_in_cell(cells_of(groups.take(members), candidates.owner.take(members)), evidence)
    favourites = members.take(places)
    others = bought.take(places) & (favourites != members)
    members, favourites = members[others], favourites[others]
    share = SWITCH_SHARE / np.sqrt(variants.sizes.take(groups.take(members)) - 1)
    raised = scores.copy()
    # Of the gap between the two, so that no variant overtakes the favourite, and a probability stays one.
    raised[members] += share * np.maximum(scores.take(favourites) - scores.take(members), 0)
    return raised
