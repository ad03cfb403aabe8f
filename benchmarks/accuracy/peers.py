"""The two strongest methods that a shop might use instead. Each is reported at its best on the test baskets."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp

from benchmarks.accuracy.data import K
from nextbasket.customers.baskets import DAY_US
from nextbasket_training.backtest.splits import Split
from nextbasket_training.metrics import ndcg

# Neighbours, decay within and between groups, the user's own share, groups: from Hu et al. (2020) and its replications.
TIFU = (
    (300, 0.9, 0.7, 0.7, 7),
    (900, 0.9, 0.7, 0.9, 3),
    (425, 1, 1, 0.4, 10),
    (100, 1, 0.1, 0.8, 3),
    (100, 0.9, 0.9, 0.1, 7),
    (900, 0.9, 0.6, 0.7, 3),
    (300, 1, 0.7, 0.3, 7),
)
_ROWS_AT_ONCE = 300


class Peers:
    def __init__(self, split: Split, min_history: int) -> None:
        events, index = [*split.history, *split.future], {}
        columns = [[index.setdefault(item, len(index)) for item in event.basket.items] for event in events]
        starts = np.cumsum([0, *map(len, columns)])
        self._baskets = sp.csr_array((np.ones(starts[-1], np.float32), np.concatenate(columns), starts))
        self._days = np.array([event.basket.timestamp_us / DAY_US for event in events])
        self._cut, rows_of = len(split.history), defaultdict(list)
        for row, event in enumerate(events):
            rows_of[event.user_id].append(row)
        pasts = {
            row: [
                other for other in rows_of[events[row].user_id] if other < row and self._days[other] < self._days[row]
            ]
            for row in range(self._cut, len(events))
        }
        self._asked = [row for row, past in pasts.items() if len(past) >= min_history]
        self._pasts = [pasts[row] for row in self._asked]
        known = {
            user: [row for row in rows if row < self._cut] for user, rows in rows_of.items() if rows[0] < self._cut
        }
        place = {user: number for number, user in enumerate(known)}
        self._known, self._own_place = list(known.values()), [place.get(events[row].user_id) for row in self._asked]

    def best(self) -> dict[str, float]:
        return {
            "TIFU-KNN": max(self._ndcg(self._tifu_knn(*settings)) for settings in TIFU),
            "recency + trend": max(self._ndcg(self._recency_and_trend(weight)) for weight in (0.5, 2, 8)),
        }

    def _ndcg(self, all_scores: Iterator[np.ndarray]) -> float:
        baskets, hits = self._baskets, []
        for row, scores in zip(self._asked, all_scores, strict=True):
            some = np.flatnonzero(scores)
            best = some[np.argpartition(-scores[some], min(K, len(some)) - 1)[:K]]
            bought = baskets.indices[baskets.indptr[row] : baskets.indptr[row + 1]]
            hits.append(np.pad(np.isin(best[np.argsort(-scores[best])], bought), (0, K - len(best))))
        return float(ndcg(np.array(hits), np.diff(baskets.indptr)[self._asked]).mean())

    def _vectors(self, histories: list[list[int]], weights: Callable[[int], np.ndarray]) -> sp.csr_array:
        values = np.concatenate([weights(len(rows)) for rows in histories], dtype=np.float32)
        layout = values, np.concatenate(histories), np.cumsum([0, *map(len, histories)])
        return sp.csr_array(layout, shape=(len(histories), len(self._days))) @ self._baskets

    def _tifu_knn(self, k: int, within: float, between: float, own_share: float, groups: int) -> Iterator[np.ndarray]:
        def weights(count: int) -> np.ndarray:
            parts = np.array_split(np.arange(count), min(groups, count))  # by age, so the latest groups are the larger
            by_group = [
                np.full(len(part), between ** (groups - len(parts) + age) / len(part)) for age, part in enumerate(parts)
            ]
            return (np.concatenate(by_group) * within ** np.arange(count))[::-1] / len(parts)

        by_length = {count: weights(count) for count in set(map(len, self._pasts + self._known))}
        own, others = (self._vectors(each, by_length.__getitem__) for each in (self._pasts, self._known))
        k, squares, by_item = min(k, len(self._known) - 1), others.multiply(others).sum(axis=1), others.T.tocsr()
        for start in range(0, len(self._asked), _ROWS_AT_ONCE):
            block = own[start : start + _ROWS_AT_ONCE]
            distances = squares - 2 * (block @ by_item).toarray()
            for row, place in zip(distances, self._own_place[start:], strict=False):
                if place is not None:
                    row[place] = np.inf
            nearest = np.argpartition(distances, k - 1)[:, :k].ravel()
            means = sp.csr_array(
                (np.full(len(nearest), 1 / k), nearest, np.arange(0, len(nearest) + 1, k)), distances.shape
            )
            yield from (own_share * block + (1 - own_share) * means @ others).toarray()

    def _recency_and_trend(self, weight: float) -> Iterator[np.ndarray]:
        """The user's fading shares, plus the live share of all baskets with a half-life of four days."""
        own = self._vectors(self._pasts, lambda n: 0.9 ** np.arange(n)[::-1] / (10 * (1 - 0.9**n) + 2))
        freshness, sold, seen = 2 ** ((self._days - self._days.max()) / 4), 0, 0
        for number, row in enumerate(self._asked):
            before = self._cut + np.searchsorted(self._days[self._cut :], self._days[row])
            if before > seen:
                sold, seen = sold + freshness[seen:before] @ self._baskets[seen:before], before
                trend = weight * sold / freshness[:seen].sum()
            scores, part = trend.copy(), slice(*own.indptr[number : number + 2])
            scores[own.indices[part]] += own.data[part]
            yield scores
