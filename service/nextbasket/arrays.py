"""Array types, by what they hold."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Halves = NDArray[np.float16]
Indices = NDArray[np.intp]
Integers = NDArray[np.int64]
Keys = NDArray[np.uint64]  # hashes of item ids
Mask = NDArray[np.bool_]
Records = NDArray[np.void]  # with named fields
