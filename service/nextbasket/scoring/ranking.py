"""From scores to a list."""

import numpy as np

from nextbasket.arrays import Floats, Indices, Mask

MAX_BATCH = 32


def ranked(scores: Floats, owner: Indices, eligible: Mask, requests: int) -> list[Indices]:
    """For each request, the positions of its eligible candidates, best first. The earlier of a tie wins.

    Scores are not negative, so their bits sort as they do, and one integer sort ranks the whole batch.
    """
    bits = np.asarray(scores, np.float32).view(np.int32)
    keys = (owner << 56 | (0x7FFFFFFF - bits).astype(np.int64) << 24 | np.arange(len(owner)))[eligible]
    keys.sort()
    bounds = keys.searchsorted(np.arange(requests + 1) << 56).tolist()
    positions = keys & 0xFFFFFF
    return [positions[bounds[n] : bounds[n + 1]] for n in range(requests)]


def top_cells(values: Floats, count: int, above: float) -> tuple[Indices, Indices]:
    """The rows and columns of at most `count` greatest values in each row, in order. The earlier of a tie wins."""
    (height, width), groups = values.shape, max(256, 2 * count)
    floor = np.full((height, 1), above, values.dtype)
    if width >= 2 * groups:
        # Of the columns' groups, `count` have a value at or above the new floor. So few values are left to sort.
        greatest = values[:, : width // groups * groups].reshape(height, -1, groups).max(axis=1)
        floor = np.maximum(np.nextafter(np.sort(greatest)[:, -count, None], -np.inf), floor)
    cells = np.flatnonzero(values > floor)
    rows = cells // width
    best_first = np.lexsort((-values.take(cells), rows))
    chosen = np.sort(cells.take(best_first[np.arange(len(cells)) - rows.searchsorted(rows) < count]))
    return np.divmod(chosen, width)


def size_by_f1(probabilities: Floats, basket_size: float) -> int:
    """The k that maximises expected F1, taken as 2 E[hits] / (k + E[basket size]). Probabilities are best first."""
    if not len(probabilities):
        return 0
    hits = np.cumsum(probabilities)
    return int(np.argmax(hits / (np.arange(1, len(hits) + 1) + max(basket_size, hits[-1])))) + 1
