"""Whether the item is called like others that the customer buys."""

import numpy as np

from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.signals.group import Signals, Values, group
from nextbasket.scoring.tables import WORD_CODES


@group({"name_likeness": 0.01}, version=1)
def name_likeness(candidates: Candidates, signals: Signals) -> Values:
    """The mean cosine between the item's name and those of the customer's other items, by their interest in each."""
    vocabulary, own, requests = candidates.vocabulary, candidates.own, len(candidates.queries)
    if not (len(candidates.bought) and vocabulary.words.size):
        return {}
    interest = np.sqrt(candidates.fading["baskets_12"])
    weights = vocabulary.word_weights.take(candidates.bundle_index, axis=0)
    cells = vocabulary.words.take(candidates.bundle_index, axis=0) + (candidates.owner * WORD_CODES)[:, None]
    votes = weights[own] * interest[:, None]
    shared = np.bincount(cells[own].ravel(), votes.ravel(), requests * WORD_CODES).take(cells).astype(np.float32)
    shared[own] -= votes
    summed_interest = np.bincount(candidates.buyer, interest, requests) + 1
    return {"name_likeness": np.einsum("ij,ij->i", shared, weights) / summed_interest.take(candidates.owner)}
