"""What a model has counted and learned about each item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Floats

WORD_CODES = 2_048


class Tables(NamedTuple):
    """By item_index, over the network's items and one last row for every other item."""

    output: Floats  # (items + 1, state): an item's logit is its row times the customer's state
    correlation_index: NDArray[np.int32]
    correlation_weight: Floats
    companion_index: NDArray[np.int32]
    companion_weight: Floats
    gamma_prior: Floats  # (items + 1, 2): MPG's a and β
    taste: Floats  # (items + 1, taste): items that the same customers buy point the same way
    rhythm: Floats  # (items + 1, clock): the hours and weekdays at which an item sells more than others
    item_loyalty: Floats  # (items + 1, 3): how readily it is bought again: next time, soon, and soon after a first time
    # The rest are by bundle_index, over every item of the bundle.
    words: NDArray[np.int16]  # codes for the most distinctive words of its name
    word_weights: Floats
    loyalty: Floats  # `item_loyalty` of its category

    @property
    def unknown(self) -> int:
        """The item_index of every item that the network does not know."""
        return len(self.output) - 1
