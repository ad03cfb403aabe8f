"""How many of an item its buyers take at a time. A first purchase of more than that lasts longer."""

from collections.abc import Sequence

import numpy as np

from nextbasket.arrays import Floats, Keys
from nextbasket.customers.statistics import item_keys


class TypicalQuantities:
    def __init__(self, item_ids: Sequence[str], quantities: Floats) -> None:
        """The last quantity, after one for each item, is that of any other item."""
        self._usual = quantities[-1]
        unusual = np.flatnonzero(quantities != self._usual)
        keys = item_keys(item_ids[index] for index in unusual.tolist())
        self._keys, self._quantities = np.sort(keys), quantities[unusual[keys.argsort()]]

    def of(self, keys: Keys) -> Floats | np.float32:
        if not len(self._keys):
            return np.float32(self._usual)
        nearest = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        return np.where(self._keys.take(nearest) == keys, self._quantities.take(nearest), self._usual)
